import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf } from '@toolgate/contracts';
import type { LimitOperations } from '@toolgate/contracts/keys';
import { CountersRepository } from './counters.repository.ts';

type Limit = RequestOf<typeof LimitOperations.acquire>['limits'][number];

const PARALLEL_RETRY_MS = 1_000;

function createRateLimitError({ kind, level, server, max }: Limit, waitMs: number): ToolgateError {
  const type = kind === 'parallel' ? 'max_parallel_requests' : 'requests';
  const subject = `${level === 'key' ? 'api_key' : level}${server ? ` on MCP server ${server.name}` : ''}`;
  const retryAfterSeconds = Math.max(1, Math.ceil(waitMs / 1000));
  const message = `Rate limit exceeded for ${subject}. Limit type: ${type}. Current limit: ${max}. Try again in ${retryAfterSeconds} s.`;
  const data = { rate_limit_type: type, reset_at: new Date(Date.now() + waitMs).toISOString() };
  return new ToolgateError('rate_limited', message, { retryAfterSeconds, data });
}

function getCounterName({ limitSubject, server }: Limit): string {
  return JSON.stringify([limitSubject, server?.id ?? server?.name]);
}

@Injectable()
export class RateLimitsService {
  constructor(private readonly counters: CountersRepository) {}

  /** A rejected request is refunded, so one key's retries cannot exhaust its team's limit. */
  async acquire(lease: string, limits: Limit[]): Promise<void> {
    const refunds: (() => Promise<void>)[] = [];
    try {
      for (const limit of limits) {
        if (limit.kind === 'parallel') {
          if (!(await this.counters.acquireSlot(limit.limitSubject, lease, limit.max)))
            throw createRateLimitError(limit, PARALLEL_RETRY_MS);
          refunds.push(() => this.counters.releaseSlot(limit.limitSubject, lease));
        } else {
          const counter = getCounterName(limit);
          const { consumedPoints, msBeforeNext } = await this.counters.increment(counter);
          refunds.push(() => this.counters.decrement(counter));
          if (consumedPoints > limit.max) throw createRateLimitError(limit, msBeforeNext);
        }
      }
    } catch (error) {
      await Promise.allSettled(refunds.map((refund) => refund()));
      throw error;
    }
  }

  async check(limits: Limit[]): Promise<void> {
    for (const limit of limits) {
      const count = await this.counters.getCount(getCounterName(limit));
      if (count && count.consumedPoints >= limit.max) throw createRateLimitError(limit, count.msBeforeNext);
    }
  }

  async renew(lease: string, limitSubjects: string[]): Promise<void> {
    await Promise.all(limitSubjects.map((limitSubject) => this.counters.renewSlot(limitSubject, lease)));
  }

  async release(lease: string, limitSubjects: string[]): Promise<void> {
    await Promise.all(limitSubjects.map((limitSubject) => this.counters.releaseSlot(limitSubject, lease)));
  }
}
