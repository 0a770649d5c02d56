import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import {
  accessShape,
  listingShape,
  inferOAuthFlow,
  ServerSettingsSchema,
  type ServerSettings,
} from '@toolgate/contracts/catalog';
import { Database, type Prisma, type Row, type Transaction } from '@toolgate/database';
import { parseJson } from '@toolgate/json';
import { EncryptionService } from '@toolgate/encryption';
import { z } from 'zod';
import { computeFormerNames } from '../model/server-rename.ts';
import type { ServerDraft, ServerState, StoredServer } from '../model/server.ts';
import { parseFormerNames } from '../model/stored-json.ts';

const NOT_RETIRED = { source: { not: 'retired' } };

/** Not strict, so that a replica can read what a newer one wrote. */
const StoredSettingsSchema = z.object(ServerSettingsSchema.shape).overwrite(inferOAuthFlow);

export type ServerHealth = Pick<Row.McpServer, 'id' | 'status' | 'lastError' | 'checkedAt' | 'createdAt' | 'updatedAt'>;

/** Every field outside `accessShape` and `listingShape` goes to `connection`, which is encrypted. */
export function splitSettings(settings: ServerSettings): { open: object; connection: object } {
  const { open = [], connection = [] } = Object.groupBy(Object.entries(settings), ([field]) =>
    field in accessShape || field in listingShape ? 'open' : 'connection',
  );
  return { open: Object.fromEntries(open), connection: Object.fromEntries(connection) };
}

/** Binds the ciphertext to `serverId`, so that credentials cannot be copied to another row. */
function getEncryptionPurpose(serverId: string): string {
  return `mcp server ${serverId}`;
}

@Injectable()
export class ServerRepository {
  constructor(
    private readonly database: Database,
    private readonly encryption: EncryptionService,
  ) {}

  /** In the order of listing: the config file's, then the API's. */
  listStates(): Promise<ServerState[]> {
    return this.database.$queryRaw`
      SELECT id, settings_revision AS "settingsRevision", tools_revision AS "toolsRevision",
        info_revision AS "infoRevision", status, tool_count AS "toolCount"
      FROM catalog_servers WHERE source <> 'retired' ORDER BY source DESC, position, created_at, id`;
  }

  findByIds(ids: string[]): Promise<StoredServer[]> {
    return this.find(this.database, { id: { in: ids } });
  }

  listActive(tx: Transaction): Promise<StoredServer[]> {
    return this.find(tx, NOT_RETIRED);
  }

  listIncludingRetired(tx: Transaction): Promise<StoredServer[]> {
    return this.find(tx, {});
  }

  listHealth(ids: string[]): Promise<ServerHealth[]> {
    return this.database.mcpServer.findMany({
      where: { id: { in: ids } },
      select: { id: true, status: true, lastError: true, checkedAt: true, createdAt: true, updatedAt: true },
    });
  }

  async create(tx: Transaction, draft: ServerDraft): Promise<void> {
    const columns = await this.buildColumns(tx, draft);
    const inherited = await this.listInheritedNames(tx, draft);
    columns.formerNamesJson = JSON.stringify([...parseFormerNames(columns.formerNamesJson!), ...inherited]);
    await tx.mcpServer.deleteMany({ where: { id: draft.id, source: 'retired' } });
    const data = { id: draft.id, ...columns, toolsRevision: randomUUID(), infoRevision: randomUUID() };
    await tx.mcpServer.createMany({ data });
  }

  /** Revokes the lease of any listing that uses the old settings, and requests a refresh. */
  async update(tx: Transaction, draft: ServerDraft): Promise<void> {
    const relist = { leaseId: null, leaseUntil: null, failures: 0, refreshRequestedSeq: { increment: 1 } };
    const data = { ...(await this.buildColumns(tx, draft)), ...relist };
    await tx.mcpServer.updateMany({ where: { id: draft.id }, data });
  }

  async setPosition(tx: Transaction, id: string, position: number): Promise<void> {
    await tx.mcpServer.updateMany({ where: { id }, data: { position } });
  }

  async setDisabled(tx: Transaction, id: string, disabled: boolean): Promise<void> {
    const data = {
      disabled,
      leaseId: null,
      leaseUntil: null,
      settingsRevision: randomUUID(),
      updatedAt: new Date(),
    };
    await tx.mcpServer.updateMany({ where: { id }, data });
  }

  /** Soft-deletes the server. Credentials are erased; approvals, tool info and the disabled flag are kept. */
  async retire(tx: Transaction, id: string): Promise<void> {
    await tx.mcpServer.updateMany({
      where: { id },
      data: { source: 'retired', connection: '', updatedAt: new Date() },
    });
  }

  async deleteRetiredBefore(time: Date): Promise<void> {
    await this.database.mcpServer.deleteMany({ where: { source: 'retired', updatedAt: { lt: time } } });
  }

  async reencryptCredentials(tx: Transaction): Promise<{ rotated: number; unreadable: string[] }> {
    const outdated = await this.find(tx, {
      ...NOT_RETIRED,
      NOT: { connection: { startsWith: this.encryption.currentPrefix } },
    });
    const decryptable = outdated.filter((server) => server.decryptable);
    for (const server of decryptable) {
      await tx.mcpServer.updateMany({
        where: { id: server.id },
        data: { connection: this.encryptConnection(server) },
      });
    }
    return {
      rotated: decryptable.length,
      unreadable: outdated.flatMap((server) => (server.decryptable ? [] : server.name)),
    };
  }

  /** Returns the names and id of a deleted server with this name. Its restrictions apply to the new server; its grants do not. */
  private async listInheritedNames(
    tx: Transaction,
    draft: ServerDraft,
  ): Promise<NonNullable<StoredServer['formerNames']>> {
    const where = { name: draft.name, source: 'retired', id: { not: draft.id } };
    const latest = await tx.mcpServer.findFirst({ where, orderBy: { updatedAt: 'desc' }, select: { id: true } });
    const [deleted] = latest ? await this.find(tx, latest) : [];
    return deleted ? [...(computeFormerNames(deleted, draft) ?? []), { name: deleted.id, until: Date.now() }] : [];
  }

  private encryptConnection({ id, settings }: ServerDraft): string {
    return this.encryption.encrypt(getEncryptionPurpose(id), JSON.stringify(splitSettings(settings).connection));
  }

  private async buildColumns(
    tx: Transaction,
    draft: ServerDraft,
  ): Promise<Omit<Prisma.McpServerCreateManyInput, 'id' | 'toolsRevision' | 'infoRevision'>> {
    const [before] = await this.find(tx, { id: draft.id });
    return {
      name: draft.name,
      formerNamesJson: JSON.stringify(before ? computeFormerNames(before, draft) : []),
      source: draft.source,
      position: draft.position,
      settingsJson: JSON.stringify(splitSettings(draft.settings).open),
      connection: this.encryptConnection(draft),
      settingsRevision: randomUUID(),
      updatedAt: new Date(),
    };
  }

  private async find(tx: Transaction, where: Prisma.McpServerWhereInput): Promise<StoredServer[]> {
    const rows = await tx.mcpServer.findMany({ where, omit: { toolOrderJson: true } });
    return rows.map((row) => {
      const connection = this.encryption.decrypt(getEncryptionPurpose(row.id), row.connection);
      return {
        id: row.id,
        name: row.name,
        source: row.source as StoredServer['source'],
        position: row.position,
        settings: StoredSettingsSchema.parse({
          ...(parseJson(row.settingsJson) as object),
          ...(parseJson(connection ?? '{}') as object),
        }),
        decryptable: connection !== undefined,
        formerNames: parseFormerNames(row.formerNamesJson),
        disabled: row.disabled,
        requiresCallerCredential: row.requiresCallerCredential,
        upstreamInfo: JSON.parse(row.upstreamInfoJson) as StoredServer['upstreamInfo'],
        settingsRevision: row.settingsRevision,
      };
    });
  }
}
