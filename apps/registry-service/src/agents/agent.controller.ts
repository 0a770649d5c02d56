import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { A2aOperations, AgentOperations, RegistrySearchOperations, type Agent } from '@toolgate/contracts/registry';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { AgentQueryService } from './agent-query.service.ts';
import { AgentService } from './agent.service.ts';
import { TaskOwnershipRepository } from './task-ownership.repository.ts';

const { create, list, get, replace, update, delete: remove } = AgentOperations;
const { route, checkOwnership: admit, assign } = A2aOperations;
const search = RegistrySearchOperations.agents;

@Controller()
export class AgentController {
  constructor(
    private readonly agents: AgentService,
    private readonly queryService: AgentQueryService,
    private readonly ownerships: TaskOwnershipRepository,
  ) {}

  @Handles(create)
  create(caller: Caller, request: RequestOf<typeof create>): Promise<Agent> {
    return this.agents.create(caller, request);
  }

  @Handles(replace)
  replace(caller: Caller, request: RequestOf<typeof replace>): Promise<Agent> {
    return this.agents.update(caller, request, { merge: false });
  }

  @Handles(update)
  update(caller: Caller, request: RequestOf<typeof update>): Promise<Agent> {
    return this.agents.update(caller, request, { merge: true });
  }

  @Handles(remove)
  remove(caller: Caller, { agent_id }: RequestOf<typeof remove>): Promise<ResponseOf<typeof remove>> {
    return this.agents.delete(caller, agent_id);
  }

  @Handles(list)
  list(caller: Caller, request: RequestOf<typeof list>): Promise<Agent[]> {
    return this.queryService.list(caller, request);
  }

  @Handles(get)
  get(caller: Caller, { agent_id }: RequestOf<typeof get>): Promise<Agent> {
    return this.queryService.get(caller, agent_id);
  }

  @Handles(search)
  search(caller: Caller, { query, top_k }: RequestOf<typeof search>): Promise<ResponseOf<typeof search>> {
    return this.queryService.search(caller, query, top_k);
  }

  @Handles(route)
  async route(_service: unknown, { agent }: RequestOf<typeof route>): Promise<ResponseOf<typeof route>> {
    return { route: await this.queryService.getRoute(agent) };
  }

  @Handles(admit)
  async admit(_service: unknown, ownership: RequestOf<typeof admit>): Promise<ResponseOf<typeof admit>> {
    return { denied: await this.ownerships.checkOwnership(ownership) };
  }

  @Handles(assign)
  async assign(_service: unknown, ownership: RequestOf<typeof assign>): Promise<ResponseOf<typeof assign>> {
    await this.ownerships.assign(ownership);
    return {};
  }
}
