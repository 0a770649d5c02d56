import type { LoggerService } from '@nestjs/common';
import { SetupError } from '@toolgate/config';
import type { Logger } from '@toolgate/telemetry';

/** Writes Nest's own log to `logger`. Nest's `log` level only reports startup progress, so it maps to `debug`. */
export function createNestLogger(logger: Logger): LoggerService {
  const createMethod =
    (level: 'debug' | 'warn' | 'error') =>
    (message: unknown, ...parameters: unknown[]): void => {
      // Nest also rethrows it, and `runProgram` prints it without a stack trace.
      if (message instanceof SetupError) return;
      // Nest passes the name of the logging class last, after an optional stack trace.
      const [context, stack] = parameters.toReversed();
      if (message instanceof Error) logger[level]({ context, err: message }, message.message);
      else logger[level]({ context, stack }, String(message));
    };
  return {
    log: createMethod('debug'),
    warn: createMethod('warn'),
    error: createMethod('error'),
    fatal: createMethod('error'),
  };
}
