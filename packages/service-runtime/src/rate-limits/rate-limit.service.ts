import { randomUUID } from 'node:crypto';
import { Injectable, Module } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { ToolgateError, type RequestOf } from '@toolgate/contracts';
import { LEASE_MS, LimitOperations } from '@toolgate/contracts/keys';
import { restrictsServer, type Requester, type ServerIdentity } from '@toolgate/policy';

type Limits = RequestOf<typeof LimitOperations.acquire>['limits'];

const RENEWALS_PER_LEASE = 3;

function ignoreError(): void {}

/** Returns the general limits, plus each subject's lowest limit that applies to `server` under any of its names. */
function selectLimits(server: ServerIdentity | undefined, limits: Limits): Limits {
  const generalLimits = limits.filter((limit) => !limit.server);
  if (!server) return generalLimits;
  const serverLimits = limits.filter((limit) => limit.server && restrictsServer(limit.server, server));
  const lowestLimits = [...Map.groupBy(serverLimits, ({ limitSubject }) => limitSubject).values()].map((entries) => ({
    ...entries.reduce((limit, other) => (other.max < limit.max ? other : limit)),
    server: { name: server.name, id: server.id },
  }));
  return [...lowestLimits, ...generalLimits];
}

type LimitedServer = ServerIdentity & { rpm?: number };

function getServerLimits(server: LimitedServer | undefined): Limits {
  if (server?.rpm === undefined) return [];
  return [
    { kind: 'requests', level: 'mcp_server', limitSubject: `server:${server.id}`, server: null, max: server.rpm },
  ];
}

@Injectable()
export class RateLimitService {
  constructor(private readonly bus: Bus) {}

  /** Runs `work` within the limits of the key, its team and `server`, or throws `rate_limited`. Without limits it makes no bus request. */
  run<Result>(
    { principal }: Pick<Requester, 'principal'>,
    server: LimitedServer | undefined,
    work: () => Promise<Result>,
  ): Promise<Result> {
    if (principal.limits.length === 0 && server?.rpm === undefined) return work();
    const limits = [...selectLimits(server, principal.limits), ...getServerLimits(server)];
    return limits.length === 0 ? work() : this.runWithLease(limits, work);
  }

  /** Counts one request against the `rpm` of `server` alone, or throws `rate_limited`. */
  async consumeServerLimit(server: LimitedServer): Promise<void> {
    if (server.rpm !== undefined) await this.consume(getServerLimits(server));
  }

  /** Counts one request against these limits, or throws `rate_limited`. */
  async consume(limits: Limits, lease: string = randomUUID()): Promise<void> {
    await this.bus.request(LimitOperations.acquire, { lease, limits }).catch((cause: ToolgateError) => {
      if (cause.code === 'rate_limited') throw cause;
      const message = 'The rate limits cannot be checked, so the request did not run. Try again shortly.';
      throw new ToolgateError('unavailable', message, { cause, retryAfterSeconds: 1 });
    });
  }

  private async runWithLease<Result>(limits: Limits, work: () => Promise<Result>): Promise<Result> {
    const lease = randomUUID();
    await this.consume(limits, lease);
    const limitSubjects = limits.filter(({ kind }) => kind === 'parallel').map(({ limitSubject }) => limitSubject);
    if (limitSubjects.length === 0) return work();

    // A failure to renew or release needs no handling: the lease expires.
    const renew = (): void => void this.bus.request(LimitOperations.renew, { lease, limitSubjects }).catch(ignoreError);
    const renewal = setInterval(renew, LEASE_MS / RENEWALS_PER_LEASE).unref();
    try {
      return await work();
    } finally {
      clearInterval(renewal);
      // Awaited, so that a caller that sends requests sequentially never exceeds its parallel limit.
      await this.bus.request(LimitOperations.release, { lease, limitSubjects }).catch(ignoreError);
    }
  }
}

@Module({ providers: [RateLimitService], exports: [RateLimitService] })
export class RateLimitModule {}
