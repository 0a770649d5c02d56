import { ToolgateError, type Change, type ChangeFeedName, type Credentials } from '@toolgate/contracts';
import type { Principal } from '@toolgate/contracts/keys';
import type { Database, Transaction } from './database.ts';
import type { Prisma } from './generated/client.ts';

/** A subscriber that is more than this many changes behind invalidates its whole cache. */
const KEPT_CHANGES = 1_000;
const MAX_QUEUE_WAIT_MS = 30_000;
const CHANGES_BETWEEN_PRUNINGS = 100;

/** `system` is Toolgate itself, as when it reloads the config or refreshes a tool list. */
export type Actor = (Credentials & { principal: Principal }) | 'system';

export interface ChangeRecord {
  /** The cache tags to invalidate, such as `key:<hash>`. */
  tags?: string[];
  /** The entry for the audit log. Its detail must hold no secret. */
  audit?: { action: string; target: string; detail?: object };
}
export type RecordChange = (note: ChangeRecord) => void;

/** Runs one task at a time, alternating between owners. */
interface CommitQueue {
  run<Result>(owner: string, task: () => Promise<Result>): Promise<Result>;
}

/** The write side of one service's change feed. */
export class ChangeLog {
  private readonly feed: ChangeFeedName;
  private readonly database: Database;
  private readonly publishChange: (change: Change) => void;
  /** Commits wait here rather than on the row lock, where each would hold a connection that reads need. */
  private readonly commits: CommitQueue;
  /** The latest change number, kept only when no other process can write to the database. */
  private cachedHead: number | undefined;

  constructor(
    feed: ChangeFeedName,
    database: Database,
    commitQueue: CommitQueue,
    publishChange: (change: Change) => void,
  ) {
    this.feed = feed;
    this.database = database;
    this.commits = commitQueue;
    this.publishChange = publishChange;
  }

  /**
   * Runs `work` in one transaction with its change number and audit entries, then announces the change. A service's
   * commits run one at a time across replicas, so what `work` reads through `tx` still holds when it writes.
   */
  commit<Result>(actor: Actor, work: (tx: Transaction, note: RecordChange) => Promise<Result>): Promise<Result> {
    const deadline = performance.now() + MAX_QUEUE_WAIT_MS;
    return this.commits.run(actor === 'system' ? actor : actor.principal.rootId, () => {
      if (performance.now() < deadline) return this.runTransaction(actor, work);
      const message = 'The database is overloaded, so nothing was stored. Try again shortly.';
      throw new ToolgateError('unavailable', message, { retryAfterSeconds: 1 });
    });
  }

  private async runTransaction<Result>(
    actor: Actor,
    work: (tx: Transaction, note: RecordChange) => Promise<Result>,
  ): Promise<Result> {
    let isCommitting = false;
    const { result, change } = await this.database
      .$transaction(async (tx) => {
        const [{ head }] = await tx.$queryRaw<
          [{ head: bigint }]
        >`SELECT head FROM change_feeds WHERE name = ${this.feed} FOR UPDATE`;
        const notes: ChangeRecord[] = [];
        const result = await work(tx, (note) => notes.push(note));
        await this.audit(tx, actor, notes);
        const tags = [...new Set(notes.flatMap((note) => note.tags ?? []))];
        isCommitting = true;
        return {
          result,
          change: tags.length > 0 ? await this.append(tx, { seq: Number(head) + 1, tags }) : undefined,
        };
      })
      .catch((error: unknown) => {
        // A commit that reports a failure may still have been stored.
        if (isCommitting) this.cachedHead = undefined;
        throw error;
      });
    if (change) {
      this.cacheHead(change.seq);
      this.publishChange(change);
    }
    return result;
  }

  async listChangesSince(after: number | null): Promise<{ head: number; changes: Change[] | null }> {
    const reader = this.database.feedReader ?? this.database;
    const head =
      this.cachedHead ??
      this.cacheHead(Number((await reader.changeFeed.findUniqueOrThrow({ where: { name: this.feed } })).head));
    if (after === head) return { head, changes: [] };
    if (after === null || after > head || head - after > KEPT_CHANGES) return { head, changes: null };
    const rows = await reader.change.findMany({
      where: { feed: this.feed, seq: { gt: after, lte: head } },
      orderBy: { seq: 'asc' },
    });
    return {
      head,
      changes: rows.length === head - after ? rows.map(({ seq, tags }) => ({ seq: Number(seq), tags })) : null,
    };
  }

  private cacheHead(head: number): number {
    if (this.database.feedReader) return head;
    return (this.cachedHead = Math.max(head, this.cachedHead ?? head));
  }

  private async append(tx: Transaction, change: Change): Promise<Change> {
    const feed = this.feed;
    await tx.$executeRaw`
      WITH advanced AS (UPDATE change_feeds SET head = ${change.seq} WHERE name = ${feed})
      INSERT INTO changes (feed, seq, tags) VALUES (${feed}, ${change.seq}, ${change.tags}::text[])`;
    if (change.seq % CHANGES_BETWEEN_PRUNINGS === 0) {
      await tx.change.deleteMany({ where: { feed, seq: { lte: change.seq - KEPT_CHANGES } } });
    }
    return change;
  }

  private async audit(tx: Transaction, actor: Actor, notes: ChangeRecord[]): Promise<void> {
    const who = actor !== 'system' && {
      actorKeyId: actor.principal.id,
      actorUserId: actor.principal.userId,
      address: actor.client.address,
      requestId: actor.requestId,
    };
    const data = notes.flatMap(({ audit }) =>
      audit ? [{ ...who, ...audit } as Prisma.AuditEntryCreateManyInput] : [],
    );
    if (data.length > 0) await tx.auditEntry.createMany({ data });
  }
}
