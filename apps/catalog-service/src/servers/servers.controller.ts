import { Controller } from '@nestjs/common';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import { ServerOperations as Servers, type ServerBody, type ServerView } from '@toolgate/contracts/catalog';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { parseServerDraft, parseServerBlock } from './server-body.ts';
import { ServerReadService } from './server-read.service.ts';
import { ServerWriteService } from './server-write.service.ts';

type ServerRequest = RequestOf<typeof Servers.get>;

@Controller()
export class ServersController {
  constructor(
    private readonly reads: ServerReadService,
    private readonly writes: ServerWriteService,
  ) {}

  @Handles(Servers.list)
  list(caller: Caller): Promise<ServerView[]> {
    return this.reads.list(caller);
  }

  @Handles(Servers.get)
  get(caller: Caller, { server_id }: ServerRequest): Promise<ServerView> {
    return this.reads.get(caller, server_id);
  }

  @Handles(Servers.create)
  async create(caller: Caller, body: ServerBody): Promise<ServerView> {
    const [id] = await this.writes.create(caller, [parseServerDraft(body)]);
    return this.reads.getWithWarnings(caller, id!);
  }

  @Handles(Servers.import)
  async import(caller: Caller, { mcpServers, servers }: RequestOf<typeof Servers.import>): Promise<ServerView[]> {
    const drafts = parseServerBlock({ ...mcpServers, ...servers });
    if (drafts.length === 0) {
      throw new ToolgateError('missing_parameter', 'Send at least one server, under mcpServers or servers.');
    }
    const ids = await this.writes.create(caller, drafts);
    return Promise.all(ids.map((id) => this.reads.getWithWarnings(caller, id)));
  }

  @Handles(Servers.update)
  async update(caller: Caller, body: RequestOf<typeof Servers.update>): Promise<ServerView> {
    return this.reads.getWithWarnings(caller, await this.writes.update(caller, body));
  }

  @Handles(Servers.delete)
  async delete(caller: Caller, { server_id }: ServerRequest): Promise<null> {
    await this.writes.delete(caller, server_id);
    return null;
  }

  @Handles(Servers.disable)
  async disable(caller: Caller, { server_id }: ServerRequest): Promise<ServerView> {
    return this.reads.get(caller, await this.writes.setEnabled(caller, server_id, false));
  }

  @Handles(Servers.enable)
  async enable(caller: Caller, { server_id }: ServerRequest): Promise<ServerView> {
    return this.reads.get(caller, await this.writes.setEnabled(caller, server_id, true));
  }

  @Handles(Servers.refresh)
  refresh(caller: Caller, { server_id }: ServerRequest): Promise<ServerView> {
    return this.reads.refresh(caller, server_id);
  }

  @Handles(Servers.health)
  checkHealth(
    caller: Caller,
    { server_ids }: RequestOf<typeof Servers.health>,
  ): Promise<ResponseOf<typeof Servers.health>> {
    return this.reads.checkHealth(caller, typeof server_ids === 'string' ? server_ids.split(',') : server_ids);
  }

  @Handles(Servers.test)
  test(caller: Caller, body: ServerBody): Promise<ResponseOf<typeof Servers.test>> {
    return this.writes.test(caller, body);
  }

  @Handles(Servers.accessGroups)
  async listAccessGroups(caller: Caller): Promise<ResponseOf<typeof Servers.accessGroups>> {
    return { access_groups: await this.reads.listAccessGroups(caller) };
  }

  @Handles(Servers.rotate)
  rotateCredentials(caller: Caller): Promise<ResponseOf<typeof Servers.rotate>> {
    return this.writes.rotateCredentials(caller);
  }
}
