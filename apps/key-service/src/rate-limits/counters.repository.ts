import { Injectable } from '@nestjs/common';
import { LEASE_MS } from '@toolgate/contracts/keys';
import { Database, Prisma } from '@toolgate/database';
import { RateLimiterPostgres, type RateLimiterRes } from 'rate-limiter-flexible';

const WINDOW_SECONDS = 60;

// Leases use the database's clock, which all replicas share.
const NOW = Prisma.sql`extract(epoch FROM clock_timestamp())`;
const LIVE_LEASES = Prisma.sql`FROM jsonb_each(parallel_slots.leases) WHERE value::numeric > ${NOW}`;

function buildLeaseEntry(lease: string): Prisma.Sql {
  return Prisma.sql`jsonb_build_object(${lease}::text, ${NOW} + ${LEASE_MS / 1000}::int)`;
}

/** Each update is one atomic statement, so limits are exact across replicas. */
@Injectable()
export class CountersRepository {
  private readonly windows: RateLimiterPostgres;

  constructor(private readonly database: Database) {
    const query = async ({ text, values }: { text: string; values: unknown[] }): Promise<object> => {
      const rows = await database.$queryRawUnsafe<{ points: number; expire: bigint }[]>(text, ...values);
      return { rowCount: rows.length, rows: rows.map(({ points, expire }) => ({ points, expire: Number(expire) })) };
    };
    // The maximum differs per key, so the library only counts and `RateLimitsService` compares.
    this.windows = new RateLimiterPostgres({
      storeClient: { query },
      storeType: 'client',
      tableName: 'rate_counters',
      tableCreated: true,
      clearExpiredByTimeout: false,
      keyPrefix: '',
      points: Number.MAX_SAFE_INTEGER,
      duration: WINDOW_SECONDS,
    });
  }

  increment(counter: string): Promise<RateLimiterRes> {
    return this.windows.consume(counter);
  }

  getCount(counter: string): Promise<RateLimiterRes | null> {
    return this.windows.get(counter);
  }

  async decrement(counter: string): Promise<void> {
    await this.windows.reward(counter);
  }

  async acquireSlot(limitSubject: string, lease: string, maxSlots: number): Promise<boolean> {
    if (maxSlots === 0) return false;
    const updatedRowCount = await this.database.$executeRaw`
      INSERT INTO parallel_slots VALUES (${limitSubject}, ${buildLeaseEntry(lease)})
      ON CONFLICT (holder) DO UPDATE
      SET leases = (SELECT coalesce(jsonb_object_agg(key, value), '{}') ${LIVE_LEASES}) || excluded.leases
      WHERE (SELECT count(*) ${LIVE_LEASES}) < ${maxSlots}::int`;
    return updatedRowCount === 1;
  }

  async renewSlot(limitSubject: string, lease: string): Promise<void> {
    await this.database.$executeRaw`
      UPDATE parallel_slots SET leases = leases || ${buildLeaseEntry(lease)}
      WHERE holder = ${limitSubject} AND jsonb_exists(leases, ${lease})`;
  }

  async releaseSlot(limitSubject: string, lease: string): Promise<void> {
    await this.database
      .$executeRaw`UPDATE parallel_slots SET leases = leases - ${lease}::text WHERE holder = ${limitSubject}`;
  }

  async deleteIdle(): Promise<void> {
    await this.database.rateCounter.deleteMany({ where: { expire: { lt: Date.now() } } });
    await this.database.$executeRaw`DELETE FROM parallel_slots WHERE NOT EXISTS (SELECT ${LIVE_LEASES})`;
  }
}
