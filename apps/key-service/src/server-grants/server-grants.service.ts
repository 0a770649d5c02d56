import { Injectable } from '@nestjs/common';
import type { RequestOf } from '@toolgate/contracts';
import type { Delegation, ServerGrantOperations } from '@toolgate/contracts/keys';
import { ChangeLog, type Transaction } from '@toolgate/database';
import { createReferenceResolver, listServerNames, type BoundAccessSettings } from '@toolgate/policy';
import { EncryptionService } from '@toolgate/encryption';
import { ConnectionRepository } from '../storage/connection.repository.ts';
import { createConnectionChange } from '../storage/connection.ts';
import { tags } from '../storage/tags.ts';
import { rewriteGrants } from './server-grants.repository.ts';

type DeletedServer = RequestOf<typeof ServerGrantOperations.remove>;
type IdChange = RequestOf<typeof ServerGrantOperations.move>;

/** An emptied `mcp_servers` stays `[]`, since an unset list would inherit the team's. Restrictions are kept. */
function removeGrant(access: BoundAccessSettings, { id, name, alias }: DeletedServer): BoundAccessSettings {
  const permission = access.settings.object_permission;
  if (!permission?.mcp_servers) return access;
  const getReference = createReferenceResolver(access);
  const mcp_servers = permission.mcp_servers.filter((entry) => {
    const boundId = getReference(entry).id;
    return boundId === null ? ![id, name, alias].includes(entry) : boundId !== id;
  });
  const settings = { ...access.settings, object_permission: { ...permission, mcp_servers } };
  const remainingNames = new Set(listServerNames(settings));
  return { settings, serverBindings: access.serverBindings.filter((binding) => remainingNames.has(binding.name)) };
}

function moveGrant(access: BoundAccessSettings, { oldId, newId }: IdChange): BoundAccessSettings {
  const getReference = createReferenceResolver(access);
  const references = [...new Set(listServerNames(access.settings))].map(getReference);
  const moved = references
    .filter(({ id, name }) => (id ?? name) === oldId)
    .map((binding) => ({ ...binding, id: newId }));
  const unchanged = access.serverBindings.filter(({ id, name }) => (id ?? name) !== oldId);
  return { settings: access.settings, serverBindings: [...unchanged, ...moved] };
}

/** Applies the catalog's changes of server identity to keys and teams. Both operations are idempotent. */
@Injectable()
export class ServerGrantsService {
  constructor(
    private readonly changeLog: ChangeLog,
    private readonly encryption: EncryptionService,
  ) {}

  removeServer(server: DeletedServer): Promise<void> {
    return this.changeLog.commit('system', async (tx, recordChange) => {
      const counts = await rewriteGrants(
        tx,
        [server.id, server.name, server.alias ?? server.name],
        (access) => removeGrant(access, server),
        (tools) => tools.filter(({ serverId }) => serverId !== server.id),
      );
      if (counts.keys + counts.teams === 0) return;
      recordChange({
        tags: [tags.settings],
        audit: { action: 'grants.remove_server', target: server.id, detail: counts },
      });
    });
  }

  moveServer(change: IdChange): Promise<void> {
    const { oldId, newId } = change;
    return this.changeLog.commit('system', async (tx, recordChange) => {
      const counts = await rewriteGrants(
        tx,
        [oldId],
        (access) => moveGrant(access, change),
        (tools): Delegation['tools'] =>
          tools.map((tool) => (tool.serverId === oldId ? { ...tool, serverId: newId } : tool)),
      );
      for (const userId of await this.moveConnections(tx, change)) {
        recordChange({ tags: createConnectionChange('move', { userId, connectionScopeId: '', serverId: newId }).tags });
      }
      const detail = { ...counts, old_id: oldId };
      recordChange({ tags: [tags.settings], audit: { action: 'grants.move_server', target: newId, detail } });
    });
  }

  /** Tokens are encrypted for their server id, so each is stored again. Returns the ids of their users. */
  private async moveConnections(tx: Transaction, { oldId, newId }: IdChange): Promise<string[]> {
    const connections = new ConnectionRepository(tx, this.encryption);
    const owners = await tx.connection.findMany({
      where: { serverId: oldId },
      select: { userId: true, connectionScopeId: true },
    });
    for (const owner of owners) {
      const connection = await connections.find({ ...owner, serverId: oldId });
      if (!connection) continue;
      await connections.put({ ...owner, serverId: newId }, connection.grant);
      await connections.delete(connection);
    }
    return owners.map(({ userId }) => userId);
  }
}
