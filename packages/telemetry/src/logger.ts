import { createRequire } from 'node:module';
import { SetupError } from '@toolgate/config';
import { destination, pino, stdSerializers, stdTimeFunctions, type DestinationStream, type LogFn } from 'pino';
import type PinoPretty from 'pino-pretty';

const LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];
const FORMATS = ['json', 'text'];
const MAX_BUFFERED_BYTES = 4 * 1024 * 1024;

/** A class, so that it can be injected by type. Log an error as `{ err }`; never log a key, a packet or a credential. */
export abstract class Logger {
  abstract debug: LogFn;
  abstract info: LogFn;
  abstract warn: LogFn;
  abstract error: LogFn;
  abstract child(bindings: Record<string, unknown>): Logger;
}

function readEnvChoice(variable: string, choices: string[], fallback: string): string {
  const value = process.env[variable]?.toLowerCase() || fallback;
  if (choices.includes(value)) return value;
  throw new SetupError(`${variable} must be one of ${choices.join(', ')}.`);
}

function createStderrStream(): DestinationStream {
  // A log on a full disk must not stop the service.
  const stream = destination({ fd: 2, maxLength: MAX_BUFFERED_BYTES }).on('error', () => undefined);
  if (readEnvChoice('TOOLGATE_LOG_FORMAT', FORMATS, process.stderr.isTTY ? 'text' : 'json') === 'json') return stream;
  const { prettyFactory } = createRequire(import.meta.url)('pino-pretty') as typeof PinoPretty;
  const format = prettyFactory({ singleLine: true, translateTime: 'SYS:HH:MM:ss' });
  return { write: (line) => void stream.write(format(line)) };
}

export function createLogger(level: string = readEnvChoice('TOOLGATE_LOG_LEVEL', LEVELS, 'info')): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: stdSerializers.err },
    },
    createStderrStream(),
  );
}
