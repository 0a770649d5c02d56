import { ToolgateError } from '@toolgate/contracts';
import { Prisma } from './generated/client.ts';

export const CONNECTION_FAILURE = '08006';
export const DISK_FULL = '53100';

// Prisma's error codes, its adapters' error kinds, and SQLSTATE codes.
const OUTAGE_CODES = new Set([
  'P1001',
  'P1002',
  'P1008',
  'P1017',
  'P2024',
  'P2028',
  'P2037',
  'DatabaseNotReachable',
  'ConnectionClosed',
  'SocketTimeout',
  'TooManyConnections',
  '57P01',
  '57P02',
  '57P03',
  CONNECTION_FAILURE,
]);
const INVALID_TEXT_CODES = new Set(['22021', '22P02', '22P05']);
const UNIQUE_VIOLATION_CODES = new Set(['P2002', '23505']);

/** Creates the error type that Prisma expects of an adapter, for a failure that the driver reports with no code. */
export function createAdapterError(sqlState: string, message: string): Error {
  const cause = {
    kind: 'postgres',
    code: sqlState,
    originalCode: sqlState,
    severity: 'FATAL',
    message,
    originalMessage: message,
  };
  return Object.assign(new Error(message, { cause }), { name: 'DriverAdapterError' });
}

/** Returns the codes of a Prisma or driver adapter error, and an empty array for any other error. */
function getErrorCodes(error: unknown): string[] {
  if (error instanceof Prisma.PrismaClientKnownRequestError) {
    return [error.code, ...getErrorCodes(error.meta?.driverAdapterError)];
  }
  if (!(error instanceof Error) || error.name !== 'DriverAdapterError') return [];
  const { kind, originalCode } = error.cause as { kind: string; originalCode?: string };
  return originalCode === undefined ? [kind] : [kind, originalCode];
}

export function isUniqueViolation(error: unknown): boolean {
  return getErrorCodes(error).some((code) => UNIQUE_VIOLATION_CODES.has(code));
}

/** Maps outages, a full disk and unstorable text to a `ToolgateError`. Returns any other `cause` unchanged. */
export function mapDatabaseError(cause: unknown): unknown {
  const codes = getErrorCodes(cause);
  if (codes.includes(DISK_FULL)) {
    return new ToolgateError('unavailable', "The database's disk is full, so nothing was stored. Free some space.", {
      cause,
    });
  }
  if (codes.some((code) => OUTAGE_CODES.has(code))) {
    return new ToolgateError('unavailable', 'The database is not reachable. Try again shortly.', {
      cause,
      retryAfterSeconds: 1,
    });
  }
  if (codes.some((code) => INVALID_TEXT_CODES.has(code))) {
    return new ToolgateError(
      'invalid_request',
      'Text to be stored may not hold a NUL character or half a surrogate pair.',
      { cause },
    );
  }
  return cause;
}
