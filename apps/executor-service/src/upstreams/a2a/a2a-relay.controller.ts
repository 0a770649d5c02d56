import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { A2aOperations, AGENT_TOOL } from '@toolgate/contracts/registry';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { RegistryCallRunner } from '../../call-log/registry-call.runner.ts';
import { parseA2aRequest } from './a2a-request.ts';
import { AgentRelayService } from './agent-relay.service.ts';
import { AgentCardClient } from './agent-card.client.ts';

const { relay, fetchCard, probe } = A2aOperations;

@Controller()
export class A2aRelayController {
  constructor(
    private readonly agents: AgentRelayService,
    private readonly cards: AgentCardClient,
    private readonly runner: RegistryCallRunner,
  ) {}

  @Handles(relay)
  async relay(
    caller: Caller,
    { agent, method, params, headers }: RequestOf<typeof relay>,
  ): Promise<ResponseOf<typeof relay>> {
    // A call is recorded under the agent's name even if addressed by id. A denial is thrown inside `run`, so that it is
    // recorded too.
    const pendingRoute = this.agents.resolveRoute(caller, agent);
    const name = await pendingRoute.then(
      (route) => route.name,
      () => agent,
    );
    return this.runner.run(caller, AGENT_TOOL.prefix + name, async () => {
      const route = await pendingRoute;
      const request = parseA2aRequest(method, params);
      const result = await this.agents.runMonitored(caller, route, request.method.streams, () =>
        this.agents.send(caller, route, request, headers),
      );
      return request.method.streams ? {} : { result };
    });
  }

  @Handles(probe)
  async probe(_service: unknown, { url }: RequestOf<typeof probe>): Promise<ResponseOf<typeof probe>> {
    return { isReachable: await this.cards.isReachable(new URL(url)) };
  }

  @Handles(fetchCard)
  fetchCard(_service: unknown, { url, headers }: RequestOf<typeof fetchCard>): Promise<ResponseOf<typeof fetchCard>> {
    return this.cards.fetchCard(new URL(url), headers);
  }
}
