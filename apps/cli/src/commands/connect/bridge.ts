import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '@toolgate/config';
import { parseJson } from '@toolgate/json';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import split from 'split2';
import { EnvHttpProxyAgent, fetch, type Response } from 'undici';

const VERSION_KEY = 'io.modelcontextprotocol/protocolVersion';
const INTERNAL_ERROR = -32_603;
const PARSE_ERROR = -32_700;
const RECONNECT_DELAY_MS = 2_000;

interface Message {
  id?: unknown;
  method?: string;
  params?: { name?: string; uri?: string; requestId?: unknown; _meta?: Record<string, string> };
  result?: { protocolVersion?: string };
}

function encodeHeaderValue(text: string): string {
  return /^[!-~]([ -~]*[!-~])?$/.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

function writeLine(json: string): void {
  process.stdout.write(`${json.replaceAll(/[\r\n]/g, '')}\n`);
}

function writeError(id: unknown, code: number, message: string): void {
  writeLine(JSON.stringify({ jsonrpc: '2.0', id, error: { code, message } }));
}

/** Forwards each message as its original text, because the SDK's transports would round long numbers. */
class StdioBridge {
  private readonly url: URL;
  private readonly headers: Record<string, string>;
  // Timeouts are disabled because the gateway enforces its own.
  private readonly dispatcher = new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0 });
  /** Under 2026-07-28, closing its stream is what cancels a request. */
  private readonly cancellations = new Map<string, AbortController>();
  private readonly closeController = new AbortController();

  constructor(url: URL, key: string) {
    this.url = url;
    this.headers = { authorization: `Bearer ${key}`, accept: 'application/json, text/event-stream' };
  }

  async forward(line: string, message: Message): Promise<void> {
    const { id, method, params } = message;
    const cancelled = method === 'notifications/cancelled' && this.cancellations.get(JSON.stringify(params?.requestId));
    if (cancelled) return cancelled.abort();

    const cancellation = new AbortController();
    const version = params?._meta?.[VERSION_KEY];
    const headers: Record<string, string> = { ...this.headers, 'content-type': 'application/json' };
    if (version && method) {
      const name = params.name ?? params.uri;
      Object.assign(
        headers,
        { 'mcp-protocol-version': version, 'mcp-method': method },
        name && { 'mcp-name': encodeHeaderValue(name) },
      );
      this.cancellations.set(JSON.stringify(id), cancellation);
    }
    const isSubscription = method === 'subscriptions/listen';
    const signal = isSubscription
      ? AbortSignal.any([cancellation.signal, this.closeController.signal])
      : cancellation.signal;
    try {
      const response = await fetch(this.url, {
        method: 'POST',
        headers,
        body: line,
        signal,
        dispatcher: this.dispatcher,
      });
      const session = response.headers.get('mcp-session-id');
      if (session) this.headers['mcp-session-id'] = session;
      await this.relayResponse(response, method === 'initialize');
      if (method === 'notifications/initialized') void this.relayNotifications();
    } catch (error) {
      if (signal.aborted) return;
      const reason = `Toolgate at ${this.url.origin}: ${(((error as Error).cause ?? error) as Error).message}`;
      if (method && id !== undefined) writeError(id, INTERNAL_ERROR, reason);
      console.error(reason);
    } finally {
      this.cancellations.delete(JSON.stringify(id));
    }
  }

  close(): void {
    this.closeController.abort();
  }

  private async relayResponse(response: Response, isHandshake = false): Promise<void> {
    const writeMessage = (json: string): void => {
      const negotiatedVersion = isHandshake && (JSON.parse(json) as Message).result?.protocolVersion;
      if (negotiatedVersion) this.headers['mcp-protocol-version'] = negotiatedVersion;
      if (json !== '') writeLine(json);
    };
    if (response.body && response.headers.get('content-type')?.includes('text/event-stream')) {
      const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      for await (const { data } of events) writeMessage(data);
      return;
    }
    const text = await response.text();
    if (!response.ok && (!text.includes('"jsonrpc"') || text.includes('"id":null')))
      throw new Error(`${response.status} ${text}`);
    writeMessage(text);
  }

  /** A legacy client receives notifications on a separate GET stream, which is reopened after a gateway restart. */
  private async relayNotifications(): Promise<void> {
    const { signal } = this.closeController;
    while (!signal.aborted) {
      const response = await fetch(this.url, { headers: this.headers, signal, dispatcher: this.dispatcher }).catch(
        () => undefined,
      );
      if (response && response.status >= 400 && response.status < 500) return;
      if (response) await this.relayResponse(response).catch(() => undefined);
      await sleep(RECONNECT_DELAY_MS, undefined, { ref: false });
    }
  }
}

export async function runBridge(address: string, key: string): Promise<void> {
  const url = URL.parse(address);
  if (!url?.protocol.startsWith('http')) throw new SetupError('--url must start with http:// or https://.');
  if (url.pathname === '/') url.pathname = '/mcp';
  const bridge = new StdioBridge(url, key);
  // `readline` would also end a line at U+2028 and U+2029, which JSON strings may contain.
  for await (const line of process.stdin.pipe(split()) as AsyncIterable<string>) {
    if (line.trim() === '') continue;
    let message: Message;
    try {
      message = (parseJson(line) ?? {}) as Message;
    } catch {
      writeError(null, PARSE_ERROR, 'The line is not valid JSON.');
      continue;
    }
    const forwarded = bridge.forward(line, message);
    // Later messages need the session id from the `initialize` response.
    if (message.method === 'initialize') await forwarded;
  }
  bridge.close();
}
