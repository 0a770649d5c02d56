import { OAuthError, type FetchLike } from '@modelcontextprotocol/client';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { createOutboundDispatcher } from '@toolgate/service-runtime/outbound';
import { fetch, type Dispatcher, type RequestInit } from 'undici';

export const PROVIDER_TIMEOUT_MS = 8_000;
const MAX_RESPONSE_BYTES = 1024 * 1024;

/** Returns only the provider's error code, such as `invalid_grant`, since the description may contain a token. */
export function getOAuthErrorCode(error: unknown): string | undefined {
  return error instanceof OAuthError ? /^\w{1,60}$/.exec(error.code)?.[0] : undefined;
}

/** `subject` names the provider, as in `The identity provider`. */
export function toProviderError(subject: string, error: unknown): ToolgateError {
  if (error instanceof ToolgateError) return error;
  const code = getOAuthErrorCode(error);
  const message = code
    ? `${subject} returned ${code}. Try again, or ask an admin to check its settings.`
    : `${subject} could not be reached, or returned an invalid response. Try again shortly.`;
  return new ToolgateError('unavailable', message, { cause: code ?? error, retryAfterSeconds: 5 });
}

/** The outbound HTTP client of key-service, with a timeout and a response size limit. */
@Injectable()
export class ProviderHttpService implements OnApplicationShutdown {
  private readonly dispatcher: Dispatcher;

  constructor(settings: Settings) {
    this.dispatcher = createOutboundDispatcher(settings, { maxResponseSize: MAX_RESPONSE_BYTES });
  }

  readonly fetch: FetchLike = async (url, init) => {
    const { body, status, headers } = await fetch(url, {
      redirect: 'manual',
      ...(init as RequestInit),
      signal: AbortSignal.timeout(PROVIDER_TIMEOUT_MS),
      dispatcher: this.dispatcher,
    });
    // The MCP client parses an OAuth error code only from an instance of the global `Response`.
    return new Response(body, { status, headers: [...headers] });
  };

  async onApplicationShutdown(): Promise<void> {
    await this.dispatcher.destroy();
  }
}
