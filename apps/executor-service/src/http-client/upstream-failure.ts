import { ToolgateError } from '@toolgate/contracts';

/** After `unreachable`, `rejected` and `stale` the request is known not to have run. After the others it may have. */
export type FailureKind = 'unreachable' | 'rejected' | 'stale' | 'lost' | 'too_large' | 'timeout' | 'cancelled';

/** `Retry-After` is a number of seconds or an HTTP date. */
function parseRetryAfter(header: unknown): number | undefined {
  if (typeof header !== 'string') return undefined;
  const seconds = /^\d{1,9}$/.test(header) ? Number(header) : Math.ceil((Date.parse(header) - Date.now()) / 1_000);
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}

/**
 * A request to an upstream that ended without a response. `reason` is shown to callers, so it must contain no URL,
 * header or body.
 */
export class UpstreamFailure extends Error {
  override readonly name = 'UpstreamFailure';
  readonly kind: FailureKind;
  readonly status: number | undefined;
  retryAfterSeconds: number | undefined;

  constructor(kind: FailureKind, reason: string, status?: number) {
    super(reason);
    this.kind = kind;
    this.status = status;
  }

  /** Keeps only the error code, because the message may contain an address or a command line. */
  static fromSystemError(kind: FailureKind, error: unknown): UpstreamFailure {
    const { code, name } = error as NodeJS.ErrnoException;
    return new UpstreamFailure(kind, typeof code === 'string' ? code : name);
  }

  /** After a 5xx the request may have run, except for 503, which means that it was not accepted. */
  static fromStatus(status: number, retryAfter?: unknown): UpstreamFailure {
    const failure = new UpstreamFailure(
      status >= 500 && status !== 503 ? 'lost' : 'rejected',
      `HTTP ${status}`,
      status,
    );
    failure.retryAfterSeconds = parseRetryAfter(retryAfter);
    return failure;
  }

  static fromOversizedResponse(size: number | string, limit: number): UpstreamFailure {
    return new UpstreamFailure('too_large', `${size} bytes, and toolgate.limits.result_bytes is ${limit}`);
  }

  get isAuthFailure(): boolean {
    return this.status === 401 || this.status === 403;
  }
}

/** Converts `error` to the error that the caller receives. `subject` names the upstream, as in `Server 'math'`. */
export function toCallerError(error: unknown, subject: string): ToolgateError {
  if (!(error instanceof UpstreamFailure)) return ToolgateError.from(error);
  const { kind, message: reason, status } = error;
  if (status === 429) {
    const { retryAfterSeconds } = error;
    const advice = retryAfterSeconds === undefined ? 'later' : `in ${retryAfterSeconds} s`;
    const message = `${subject} is rate-limiting requests (HTTP 429), so nothing ran. Try again ${advice}.`;
    return new ToolgateError('rate_limited', message, { retryAfterSeconds });
  }
  const detail = status === undefined ? {} : { data: { status } };
  switch (kind) {
    case 'unreachable':
      return new ToolgateError(
        'upstream_unavailable',
        `${subject} could not be reached (${reason}), so nothing ran.`,
        detail,
      );
    case 'rejected':
    case 'stale': {
      const advice = error.isAuthFailure ? ' Check the credential that it is sent.' : '';
      const message = `${subject} refused the request (${reason}), so nothing ran.${advice}`;
      return new ToolgateError('upstream_unavailable', message, detail);
    }
    case 'lost': {
      const message = `${subject} failed mid-request (${reason}), so the outcome is unknown. Check whether it took effect before you retry.`;
      return new ToolgateError('outcome_unknown', message, detail);
    }
    case 'too_large':
      return new ToolgateError('too_large', `${subject} sent a response that is too large: ${reason}. Ask for less.`);
    case 'timeout':
      return new ToolgateError('timeout', `${subject} timed out (${reason}). The request may have taken effect.`);
    case 'cancelled':
      return new ToolgateError('cancelled', 'The request was cancelled.');
  }
}
