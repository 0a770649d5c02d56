import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { decodeRequest, ToolgateError } from '@toolgate/contracts';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { maskUrl } from '@toolgate/encryption';
import { UpstreamFailure } from '../../http-client/upstream-failure.ts';
import type { HeaderMap } from '../../http-client/forwarded-headers.ts';
import { HttpClientService } from '../../http-client/http-client.service.ts';
import { getBasicAuthHeader } from './agent.client.ts';

const CARD_PATHS = ['/.well-known/agent-card.json', '/.well-known/agent.json'];

/** A URL that does not end in `.json` is first tried as the agent's base URL. */
function listCardUrls(cardUrl: URL): URL[] {
  if (cardUrl.pathname.endsWith('.json')) return [cardUrl];
  const base = cardUrl.pathname.replace(/\/$/, '');
  return [...CARD_PATHS.map((path) => Object.assign(new URL(cardUrl), { pathname: base + path })), cardUrl];
}

@Injectable()
export class AgentCardClient {
  constructor(
    private readonly http: HttpClientService,
    private readonly settings: Settings,
  ) {}

  async fetchCard(cardUrl: URL, credentials: HeaderMap): Promise<JsonObject> {
    const { card_bytes, card_timeout } = this.settings.current.toolgate.agents;
    const deadline = performance.now() + card_timeout * 1_000;
    const headers = {
      ...getBasicAuthHeader(cardUrl),
      ...credentials,
      accept: 'application/json',
      'a2a-version': '1.0',
    };
    const failures: string[] = [];
    for (const url of listCardUrls(cardUrl)) {
      const timeoutMs = Math.max(1, deadline - performance.now());
      const { status, body } = await this.http
        .request({ url, method: 'GET', headers, timeoutMs, maxBytes: card_bytes })
        .catch((error: unknown) => Promise.reject(this.toFetchError(error)));
      const card = status === 200 ? this.parseCard(body) : undefined;
      if (card) return card;
      failures.push(`${maskUrl(url.href)} gave ${status === 200 ? 'no JSON object' : `HTTP ${status}`}`);
    }
    throw new ToolgateError('invalid_request', `No agent card was found at agent_card_url: ${failures.join('; ')}.`);
  }

  /** Sends no credential, because a 401 or 403 also proves that the agent is reachable. */
  isReachable(url: URL): Promise<boolean> {
    const { card_bytes, card_timeout } = this.settings.current.toolgate.agents;
    return this.http
      .request({ url, method: 'GET', headers: {}, timeoutMs: card_timeout * 1_000, maxBytes: card_bytes })
      .then(
        ({ status }) => status < 500,
        (error: unknown) => error instanceof UpstreamFailure && error.kind === 'too_large',
      );
  }

  private parseCard(body: Buffer): JsonObject | undefined {
    try {
      const value = decodeRequest(body, { ...this.settings.current.toolgate.limits, request_bytes: body.length });
      return isJsonObject(value) ? value : undefined;
    } catch {
      return undefined;
    }
  }

  private toFetchError(error: unknown): unknown {
    if (!(error instanceof UpstreamFailure)) return error;
    const { card_bytes, card_timeout } = this.settings.current.toolgate.agents;
    let reason = error.message;
    if (error.kind === 'too_large') reason = `it is over ${card_bytes} bytes (toolgate.agents.card_bytes)`;
    if (error.kind === 'timeout') reason = `it took over ${card_timeout} s (toolgate.agents.card_timeout)`;
    return new ToolgateError('invalid_request', `The agent card could not be fetched: ${reason}.`);
  }
}
