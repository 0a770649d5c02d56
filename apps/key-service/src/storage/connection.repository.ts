import { randomUUID } from 'node:crypto';
import type { OAuthClientInformationFull } from '@modelcontextprotocol/client';
import type { Row, Transaction } from '@toolgate/database';
import type { EncryptionService } from '@toolgate/encryption';
import type { Connection, ConnectionId, Grant } from './connection.ts';

/** The encryption purpose includes the primary key, so a ciphertext copied to another row fails to decrypt. */
function getGrantPurpose({ userId, connectionScopeId, serverId }: ConnectionId): string {
  return `connection ${JSON.stringify([userId, connectionScopeId, serverId])}`;
}

function getClientPurpose(id: string): string {
  return `oauth-client ${id}`;
}

function matchRevision({
  userId,
  connectionScopeId,
  serverId,
  revision,
}: Connection): ConnectionId & { revision: string } {
  return { userId, connectionScopeId, serverId, revision };
}

/** A row that no configured secret can decrypt is treated as absent. */
export class ConnectionRepository {
  constructor(
    private readonly db: Transaction,
    private readonly encryption: EncryptionService,
  ) {}

  async list(where: Partial<ConnectionId> & { userId: string }): Promise<Connection[]> {
    return (await this.db.connection.findMany({ where })).flatMap((row) => this.fromRow(row) ?? []);
  }

  async find({ userId, connectionScopeId, serverId }: ConnectionId): Promise<Connection | undefined> {
    return (await this.list({ userId, connectionScopeId, serverId }))[0];
  }

  async put(id: ConnectionId, grant: Grant): Promise<void> {
    const row = { ...id, ...this.toEncryptedColumns(id, grant), createdAt: new Date() };
    await this.db.connection.upsert({ where: { userId_connectionScopeId_serverId: id }, create: row, update: row });
  }

  /** Returns true for exactly one caller, until it stores new tokens, releases the lease or the lease expires. */
  async acquireLease(connection: Connection, durationMs: number): Promise<boolean> {
    const { count } = await this.db.connection.updateMany({
      where: { ...matchRevision(connection), OR: [{ leasedUntil: null }, { leasedUntil: { lt: new Date() } }] },
      data: { leasedUntil: new Date(Date.now() + durationMs) },
    });
    return count > 0;
  }

  async releaseLease(connection: Connection): Promise<void> {
    await this.db.connection.updateMany({ where: matchRevision(connection), data: { leasedUntil: null } });
  }

  /** Like `delete`, it has no effect if the revision has changed since `connection` was read. */
  async renew(connection: Connection, grant: Grant): Promise<void> {
    await this.db.connection.updateMany({
      where: matchRevision(connection),
      data: this.toEncryptedColumns(connection, grant),
    });
  }

  async delete(connection: Connection): Promise<boolean> {
    return (await this.db.connection.deleteMany({ where: matchRevision(connection) })).count > 0;
  }

  async deleteById({ userId, connectionScopeId, serverId }: ConnectionId): Promise<void> {
    await this.db.connection.deleteMany({ where: { userId, connectionScopeId, serverId } });
  }

  async findClient(id: string): Promise<OAuthClientInformationFull | undefined> {
    const row = await this.db.registeredClient.findUnique({ where: { id } });
    const text = row && this.encryption.decrypt(getClientPurpose(id), row.ciphertext);
    return text ? (JSON.parse(text) as OAuthClientInformationFull) : undefined;
  }

  async putClient(id: string, client: OAuthClientInformationFull): Promise<void> {
    const row = { id, ciphertext: this.encryption.encrypt(getClientPurpose(id), JSON.stringify(client)) };
    await this.db.registeredClient.upsert({ where: { id }, create: row, update: row });
  }

  async deleteClient(id: string): Promise<void> {
    await this.db.registeredClient.deleteMany({ where: { id } });
  }

  /** Re-encrypts with the current secret the rows that a previous secret encrypted. */
  async reencrypt(): Promise<void> {
    const where = { NOT: { ciphertext: { startsWith: this.encryption.currentPrefix } } };
    for (const row of await this.db.connection.findMany({ where })) {
      const connection = this.fromRow(row);
      if (!connection) continue;
      const { ciphertext } = this.toEncryptedColumns(connection, connection.grant);
      await this.db.connection.updateMany({ where: matchRevision(connection), data: { ciphertext } });
    }
    for (const { id } of await this.db.registeredClient.findMany({ where })) {
      const client = await this.findClient(id);
      if (client) await this.putClient(id, client);
    }
  }

  private toEncryptedColumns(
    id: ConnectionId,
    grant: Grant,
  ): Pick<Row.Connection, 'ciphertext' | 'revision' | 'leasedUntil'> {
    const ciphertext = this.encryption.encrypt(getGrantPurpose(id), JSON.stringify(grant));
    return { ciphertext, revision: randomUUID(), leasedUntil: null };
  }

  private fromRow({ ciphertext, ...row }: Row.Connection): Connection | undefined {
    const text = this.encryption.decrypt(getGrantPurpose(row), ciphertext);
    return text === undefined ? undefined : { ...row, grant: JSON.parse(text) as Grant };
  }
}
