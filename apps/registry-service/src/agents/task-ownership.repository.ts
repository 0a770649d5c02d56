import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { AgentTaskOwner } from '@toolgate/contracts/registry';
import { Database, type Transaction } from '@toolgate/database';

/** `ids` are hashed because they can have any length and characters that Postgres rejects. */
function hashSubjects(kind: 'task' | 'context', ids: string[]): string[] {
  return [...new Set(ids)].map((id) =>
    createHash('sha256')
      .update(JSON.stringify([kind, id]))
      .digest('base64url'),
  );
}

/** Records which key owns each task and context. The agent cannot, since all keys call it with the same credential. */
@Injectable()
export class TaskOwnershipRepository {
  constructor(private readonly database: Database) {}

  checkOwnership({ agentId, keyId, ...ids }: AgentTaskOwner): Promise<'task' | 'context' | null> {
    const tasks = hashSubjects('task', ids.tasks);
    const contexts = hashSubjects('context', ids.contexts);
    return this.database.$transaction(async (tx) => {
      // The lock prevents two keys from both acquiring the same new context id.
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(subject)) FROM unnest(${contexts}::text[]) AS subject`;
      const ownerships = await tx.taskOwnership.findMany({
        where: { agentId, subject: { in: [...tasks, ...contexts] } },
      });
      const ownSubjects = new Set(
        ownerships.filter((ownership) => ownership.keyId === keyId).map(({ subject }) => subject),
      );
      if (tasks.some((subject) => !ownSubjects.has(subject))) return 'task';
      if (ownerships.some(({ subject }) => !ownSubjects.has(subject))) return 'context';
      await this.upsertOwnership(tx, agentId, keyId, contexts);
      return null;
    });
  }

  assign({ agentId, keyId, tasks, contexts }: AgentTaskOwner): Promise<void> {
    return this.upsertOwnership(this.database, agentId, keyId, [
      ...hashSubjects('task', tasks),
      ...hashSubjects('context', contexts),
    ]);
  }

  async deleteUnusedSince(cutoff: Date): Promise<void> {
    await this.database.taskOwnership.deleteMany({ where: { usedAt: { lt: cutoff } } });
  }

  private async upsertOwnership(tx: Transaction, agentId: string, keyId: string, subjects: string[]): Promise<void> {
    // The join inserts no row for an agent that was deleted during the call, so its response is still delivered.
    await tx.$executeRaw`
      INSERT INTO agent_claims (agent_id, subject, key_id)
      SELECT id, subject, ${keyId} FROM agents, unnest(${subjects}::text[]) AS subject WHERE id = ${agentId}
      ORDER BY subject
      ON CONFLICT (agent_id, subject, key_id) DO UPDATE SET used_at = now()`;
  }
}
