import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError, type ResponseOf } from '@toolgate/contracts';
import { ServerNameRegistry, type ServerBody, type ServerOperations } from '@toolgate/contracts/catalog';
import { ServerGrantOperations } from '@toolgate/contracts/keys';
import { ChangeLog } from '@toolgate/database';
import type { Caller } from '@toolgate/service-runtime';
import { forEachYielding } from '@toolgate/service-runtime/event-loop';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { RefreshScheduler } from '../sync/refresh.scheduler.ts';
import { UpstreamLister } from '../upstreams/upstream.lister.ts';
import { computeFingerprint, parseDefinition } from '../model/definitions.ts';
import { getServerTags } from '../model/change-tags.ts';
import { RestrictionValidator } from './restriction.validator.ts';
import { parseServerDraft, applyServerChanges } from './server-body.ts';
import { ServerRepository } from '../storage/server.repository.ts';
import {
  toServerDefinition,
  getServerIdentity,
  requireServer,
  getStdioError,
  type ServerDraft,
  type StoredServer,
} from '../model/server.ts';

type TestResult = ResponseOf<typeof ServerOperations.test>;

function requireStoredServer(servers: StoredServer[], reference: string): StoredServer {
  return requireServer(
    servers.map((server) => ({ ...getServerIdentity(server), server })),
    reference,
  ).server;
}

function requireEditableServer(servers: StoredServer[], reference: string): StoredServer {
  const server = requireStoredServer(servers, reference);
  if (server.source === 'api') return server;
  const message = `The server ${server.name} comes from the config file. Edit it there, or switch it off with /disable.`;
  throw new ToolgateError('invalid_request', message);
}

function assertNoNameConflicts(drafts: ServerDraft[], others: ServerDraft[]): void {
  const names = new ServerNameRegistry(others.map(getServerIdentity));
  for (const draft of drafts) {
    const conflict = names.register(getServerIdentity(draft));
    if (conflict) throw new ToolgateError('conflict', conflict);
  }
}

function listChangedFields(before: ServerDraft, after: ServerDraft): string[] {
  const [old, changed]: Record<string, unknown>[] = [before, after].map(({ name, settings }) => ({
    ...settings,
    name,
  }));
  return Object.keys({ ...old, ...changed }).filter(
    (field) => computeFingerprint([old?.[field]]) !== computeFingerprint([changed?.[field]]),
  );
}

/** Admin operations on servers. Each method returns after the change has taken effect. */
@Injectable()
export class ServerWriteService {
  constructor(
    private readonly servers: ServerRepository,
    private readonly changeLog: ChangeLog,
    private readonly scheduler: RefreshScheduler,
    private readonly lister: UpstreamLister,
    private readonly catalog: CatalogCache,
    private readonly settings: Settings,
    private readonly validator: RestrictionValidator,
    private readonly bus: Bus,
  ) {}

  /** Returns their ids. */
  async create(caller: Caller, drafts: ServerDraft[]): Promise<string[]> {
    for (const draft of drafts) this.assertStdioAllowed(draft);
    await this.catalog.waitForSync(() => false);
    await Promise.all(drafts.map((draft) => this.validator.assertNoMisspellings(draft)));
    const ids = await this.changeLog.commit(caller, async (tx, recordChange) => {
      assertNoNameConflicts(drafts, await this.servers.listActive(tx));
      for (const draft of drafts) {
        const { id, name } = draft;
        await this.servers.create(tx, draft);
        recordChange({ tags: getServerTags(id), audit: { action: 'server.create', target: id, detail: { name } } });
      }
      return drafts.map(({ id }) => id);
    });
    await this.scheduler.waitForDueRefreshes(ids);
    return ids;
  }

  async update(caller: Caller, body: ServerBody & { server_id: string }): Promise<string> {
    // The validation may list the upstream, which cannot be done inside the transaction.
    const current = await this.getEditable(body.server_id);
    const planned = applyServerChanges(current, body);
    this.assertStdioAllowed(planned);
    await this.catalog.waitForSync(({ serverId }) => serverId === current.id);
    await this.validator.assertNoMisspellings(planned, current);
    const id = await this.changeLog.commit(caller, async (tx, recordChange) => {
      const servers = await this.servers.listActive(tx);
      const before = requireEditableServer(servers, body.server_id);
      const after = applyServerChanges(before, body);
      const others = servers.filter((server) => server !== before);
      this.assertStdioAllowed(after);
      assertNoNameConflicts([after], others);
      await this.servers.update(tx, after);
      if (body.disabled === false) await this.servers.setDisabled(tx, after.id, false);
      const detail = { name: after.name, fields: listChangedFields(before, after) };
      recordChange({ tags: getServerTags(after.id), audit: { action: 'server.update', target: after.id, detail } });
      return after.id;
    });
    await this.scheduler.waitForDueRefreshes([id]);
    return id;
  }

  async delete(caller: Caller, reference: string): Promise<void> {
    // Grants go first: if either step fails, the server still exists and the request can be repeated.
    const server = await this.getEditable(reference);
    await this.bus.request(ServerGrantOperations.remove, getServerIdentity(server));
    await this.changeLog.commit(caller, async (tx, recordChange) => {
      const { id, name } = requireEditableServer(await this.servers.listActive(tx), server.id);
      await this.servers.retire(tx, id);
      recordChange({ tags: getServerTags(id), audit: { action: 'server.delete', target: id, detail: { name } } });
    });
  }

  async setEnabled(caller: Caller, reference: string, enabled: boolean): Promise<string> {
    const id = await this.changeLog.commit(caller, async (tx, recordChange) => {
      const server = requireStoredServer(await this.servers.listActive(tx), reference);
      const { id, name, source, settings } = server;
      if (enabled && settings.disabled) {
        if (source === 'config') {
          throw new ToolgateError('invalid_request', `The config file disables ${name}. Remove \`disabled\` there.`);
        }
        if (server.decryptable)
          await this.servers.update(tx, { ...server, settings: { ...settings, disabled: false } });
      }
      await this.servers.setDisabled(tx, id, !enabled);
      recordChange({
        tags: getServerTags(id),
        audit: { action: enabled ? 'server.enable' : 'server.disable', target: id, detail: { name } },
      });
      return id;
    });
    await this.scheduler.refreshNow([id]);
    return id;
  }

  rotateCredentials(caller: Caller): Promise<ResponseOf<typeof ServerOperations.rotate>> {
    return this.changeLog.commit(caller, async (tx, recordChange) => {
      const result = await this.servers.reencryptCredentials(tx);
      recordChange({ audit: { action: 'server.rotate_credentials', target: 'servers', detail: result } });
      return result;
    });
  }

  async test(caller: Caller, body: ServerBody): Promise<TestResult> {
    await this.catalog.waitForSync(() => false);
    const stored = body.server_id ? this.catalog.getServer(body.server_id)?.stored : undefined;
    const draft = stored ? applyServerChanges(stored, body) : parseServerDraft(body);
    // A stdio server from the config file may be tested unchanged. With any change, `allow_stdio_api` applies.
    if (stored?.source !== 'config' || listChangedFields(stored, draft).length > 0) this.assertStdioAllowed(draft);
    const server = toServerDefinition({ ...draft, id: `test:${randomUUID()}` });
    try {
      const list = await this.lister.list({ server }, caller.signal);
      const tools: TestResult['tools'] = [];
      await forEachYielding(list.tools.values(), ({ name, json }) => {
        tools.push({ name, description: parseDefinition(json).description ?? '' });
      });
      return { status: 'healthy', error: null, tools };
    } catch (error) {
      if (!(error instanceof ToolgateError) || error.code === 'unavailable') throw error;
      return { status: 'unhealthy', error: error.message, tools: [] };
    }
  }

  private async getEditable(reference: string): Promise<StoredServer> {
    await this.catalog.waitForLatestRevision(() => false);
    return requireEditableServer(
      this.catalog.servers.map(({ stored }) => stored),
      reference,
    );
  }

  private assertStdioAllowed({ settings }: ServerDraft): void {
    const error = getStdioError(settings, this.settings.current.toolgate.catalog.allow_stdio_api);
    if (error) throw new ToolgateError('forbidden', error);
  }
}
