import { ERROR_CODES, ToolgateError, type ErrorCode, type Operation } from '@toolgate/contracts';
import { isJsonObject, parseJson, type JsonObject } from '@toolgate/json';
import type { z } from 'zod';

type RoutedOperation = Pick<Operation, 'name' | 'request' | 'response' | 'http'>;

/** Finds the message in any of LiteLLM's error shapes. */
function findErrorMessage(body: unknown): string | undefined {
  if (!isJsonObject(body)) return typeof body === 'string' ? body : undefined;
  return findErrorMessage(body.message ?? body.detail ?? body.error);
}

async function readError(response: Response): Promise<ToolgateError> {
  const code = response.headers.get('x-toolgate-error') ?? '';
  if (!Object.hasOwn(ERROR_CODES, code)) {
    return new ToolgateError(
      'unavailable',
      `${response.url} returned status ${response.status}. Is it a Toolgate gateway?`,
    );
  }
  return new ToolgateError(
    code as ErrorCode,
    findErrorMessage(await response.json()) ?? ERROR_CODES[code as ErrorCode],
  );
}

/** Calls a gateway's HTTP API. Failures are thrown as `ToolgateError`s. */
export class HttpClient {
  readonly url: string;
  private readonly key: string;

  constructor(url: string, key: string) {
    if (!/^https?:$/.test(URL.parse(url)?.protocol ?? ''))
      throw new ToolgateError('invalid_request', `${url} is not a URL that starts with http:// or https://.`);
    if (/[^ -~]/.test(key.trim()))
      throw new ToolgateError('unauthenticated', 'The key contains a character that is not printable ASCII.');
    this.url = url.replace(/\/$/, '');
    this.key = key.trim();
  }

  request<Op extends RoutedOperation>(operation: Op, input: z.input<Op['request']>): Promise<z.output<Op['response']>> {
    const route = operation.http?.[0];
    if (!route) throw new Error(`${operation.name} has no HTTP route`);
    const fields = { ...(input as JsonObject) };
    const path = route.path.replaceAll(/:(\w+)/g, (_parameter, name: string) => {
      const value = String(fields[name]);
      delete fields[name];
      return encodeURIComponent(value);
    });
    if (route.method !== 'GET' && route.method !== 'DELETE')
      return this.send(route.method, path, JSON.stringify(fields));
    const query = Object.entries(fields).flatMap(([name, value]) =>
      [value ?? []]
        .flat()
        .map((item): [string, string] => [name, typeof item === 'string' ? item : JSON.stringify(item)]),
    );
    return this.send(route.method, `${path}?${new URLSearchParams(query).toString()}`);
  }

  /** Sends a request that no operation describes, such as a multipart upload. */
  async send<Result>(method: string, path: string, body?: string | FormData): Promise<Result> {
    const headers = {
      authorization: `Bearer ${this.key}`,
      ...(typeof body === 'string' && { 'content-type': 'application/json' }),
    };
    const response = await fetch(this.url + path, { method, headers, body }).catch((cause: Error) => {
      const { message, code } = (cause.cause ?? cause) as NodeJS.ErrnoException;
      throw new ToolgateError('unavailable', `Cannot reach Toolgate at ${this.url}: ${message || code}.`, { cause });
    });
    if (!response.ok) throw await readError(response);
    return parseJson((await response.text()) || 'null') as Result;
  }
}
