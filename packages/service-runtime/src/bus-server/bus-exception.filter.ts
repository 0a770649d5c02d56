import { Catch, type ArgumentsHost, type RpcExceptionFilter } from '@nestjs/common';
import { ToolgateError, type ErrorCode } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import { throwError, type Observable } from 'rxjs';
import type { BusMessage } from './bus-message.ts';

/** Any other code is a client error, which is logged at level `debug`. */
const LOG_LEVELS: Partial<Record<ErrorCode, 'error' | 'warn'>> = {
  internal: 'error',
  unavailable: 'warn',
  timeout: 'warn',
  upstream_unavailable: 'warn',
  outcome_unknown: 'warn',
};

/** Converts every error of a guard, pipe or handler to a `ToolgateError`, and logs it. */
@Catch()
export class BusExceptionFilter implements RpcExceptionFilter {
  constructor(
    private readonly logger: Logger,
    private readonly mapError: (error: unknown) => unknown = (error) => error,
  ) {}

  catch(exception: unknown, host: ArgumentsHost): Observable<never> {
    const { operationName, request } = host.switchToRpc().getData<BusMessage>();
    const error = ToolgateError.from(this.mapError(exception));
    const fields = { operation: operationName, requestId: request.requestId, code: error.code, err: error.cause };
    this.logger[LOG_LEVELS[error.code] ?? 'debug'](fields, 'A request failed');
    return throwError(() => error);
  }
}
