import { hash, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ServerNameRegistry, type ServerSettings } from '@toolgate/contracts/catalog';
import { ServerGrantOperations } from '@toolgate/contracts/keys';
import { ChangeLog, Database, type RecordChange, type Transaction } from '@toolgate/database';
import { Logger } from '@toolgate/telemetry';
import { computeFingerprint } from '../model/definitions.ts';
import { getServerTags } from '../model/change-tags.ts';
import { changeServerId, completeIdChange, listPendingIdChanges } from '../storage/server-id-change.ts';
import { getServerIdentity, type ServerDraft, type StoredServer } from '../model/server.ts';
import { ServerRepository, splitSettings } from '../storage/server.repository.ts';

/** Computes the id that LiteLLM gives the same entry, since imported grants may reference it. */
function computeLiteLlmId(
  name: string,
  { url = '', transport = 'http', auth_type, alias = '' }: ServerSettings,
): string {
  return hash('sha256', [name, url, transport, auth_type === 'none' ? '' : auth_type, alias].join('|')).slice(0, 32);
}

function hashConnectionSettings({ settings }: ServerDraft): string {
  return computeFingerprint(splitSettings(settings).connection);
}

/** Reconciles the stored servers with the config file. */
@Injectable()
export class ServerConfigSyncService {
  constructor(
    private readonly settings: Settings,
    private readonly servers: ServerRepository,
    private readonly changeLog: ChangeLog,
    private readonly logger: Logger,
    private readonly database: Database,
    private readonly bus: Bus,
  ) {}

  /** Returns the ids of the configured servers. */
  reconcile(): Promise<string[]> {
    return this.changeLog.commit('system', async (tx, recordChange) => {
      await this.servers.reencryptCredentials(tx);
      const stored = await this.servers.listIncludingRetired(tx);
      const fromApi = stored.filter(({ source }) => source === 'api');
      const entries = this.dropConflicting(this.readConfigEntries(), fromApi);
      const names = new Set(entries.map(({ name }) => name));
      const configuredIds = new Set(entries.flatMap(({ settings }) => settings.server_id ?? []));
      // A row whose id an entry sets belongs to that entry, whatever its name.
      const unclaimed = stored.filter(({ source, id }) => source !== 'api' && !configuredIds.has(id));
      const removedFromConfig = new Set(
        unclaimed.filter(({ source, name }) => source === 'config' && !names.has(name)),
      );
      const unmatched = new Set(stored.filter(({ source }) => source === 'config'));
      const ids: string[] = [];
      for (const entry of entries) {
        // Grants and restrictions reference the id, so it must survive a change of URL or name.
        const configuredId = entry.settings.server_id;
        const sameId = stored.find(({ id }) => id === configuredId);
        const serversWithSameName = unclaimed.filter(({ name }) => name === entry.name);
        const before =
          [sameId, ...serversWithSameName].find((server) => server?.source === 'config') ??
          removedFromConfig
            .values()
            .find((server) => hashConnectionSettings(server) === hashConnectionSettings(entry)) ??
          sameId ??
          serversWithSameName[0];
        const isIdTaken = configuredIds.has(entry.id) || stored.some((server) => server.id === entry.id);
        const id = configuredId ?? before?.id ?? (isIdTaken ? randomUUID() : entry.id);
        if (before) {
          removedFromConfig.delete(before);
          unmatched.delete(before);
        }
        if (before && before.id !== id) {
          await changeServerId(tx, before.id, id);
          recordChange({ tags: getServerTags(before.id) });
        }
        await this.store(tx, recordChange, { ...entry, id }, before);
        ids.push(id);
      }
      for (const { id, name } of unmatched) {
        await this.servers.retire(tx, id);
        recordChange({ tags: getServerTags(id), audit: { action: 'server.delete', target: id, detail: { name } } });
      }
      // Settings such as allow_stdio_api change what is served even when no entry does.
      recordChange({ tags: ['servers'] });
      return ids;
    });
  }

  /** Asks key-service to move the grants of each server to which `reconcile` gave its configured id. */
  async moveGrants(): Promise<void> {
    for (const change of await listPendingIdChanges(this.database)) {
      await this.bus.request(ServerGrantOperations.move, change);
      await completeIdChange(this.database, change.oldId);
    }
  }

  private async store(
    tx: Transaction,
    recordChange: RecordChange,
    draft: ServerDraft,
    before?: StoredServer,
  ): Promise<void> {
    const { id, name, position, settings } = draft;
    const isSameServer = before?.source === 'config' && before.id === id && before.name === name;
    if (isSameServer && computeFingerprint(before.settings) === computeFingerprint(settings)) {
      if (before.position !== position) await this.servers.setPosition(tx, id, position);
      return;
    }
    await (before ? this.servers.update(tx, draft) : this.servers.create(tx, draft));
    const action = before ? 'server.update' : 'server.create';
    recordChange({ tags: getServerTags(id), audit: { action, target: id, detail: { name, source: 'config' } } });
  }

  private readConfigEntries(): ServerDraft[] {
    const { mcp_servers, mcpServers, servers, litellm_settings } = this.settings.current;
    const aliases = new Map(Object.entries(litellm_settings.mcp_aliases).map(([alias, name]) => [name, alias]));
    return [mcp_servers, mcpServers, servers]
      .flatMap((block) => Object.entries(block))
      .map(([name, written], position) => {
        const settings = { ...written, alias: written.alias ?? aliases.get(name) };
        const id = settings.server_id ?? computeLiteLlmId(name, settings);
        if (settings.cwd !== undefined) settings.cwd = this.settings.resolvePath(settings.cwd);
        settings.available_on_public_internet ||= litellm_settings.public_mcp_servers.some(
          (reference) => reference === id || reference === name,
        );
        return { id, name, source: 'config', position, settings };
      });
  }

  private dropConflicting(entries: ServerDraft[], fromApi: StoredServer[]): ServerDraft[] {
    const names = new ServerNameRegistry(fromApi.map(getServerIdentity));
    return entries.filter((entry) => {
      const conflict = names.register({ id: entry.settings.server_id, name: entry.name, alias: entry.settings.alias });
      if (conflict) this.logger.error(`The server ${entry.name} in ${this.settings.file} is not served. ${conflict}`);
      return !conflict;
    });
  }
}
