import { ServerResponse, type IncomingMessage } from 'node:http';
import type { Settings } from '@toolgate/config';
import { ShareCounter } from '@toolgate/messaging';
import type { Logger } from '@toolgate/telemetry';
import { onResponseClose } from './response-close.ts';

const MIN_TRACKED_BYTES = 32 * 1024;
/** A longer string is written as a buffer, which is outside the JavaScript heap and is not copied again by the socket. */
const MAX_STRING_CHUNK_LENGTH = 1024 * 1024;

function encodeLargeChunk(parameters: unknown[]): [chunk: unknown] {
  const [chunk, encoding] = parameters;
  if (typeof chunk === 'string' && chunk.length > MAX_STRING_CHUNK_LENGTH && typeof encoding !== 'string') {
    parameters[0] = Buffer.from(chunk);
  }
  return parameters as [unknown];
}

/** The response class of the HTTP server. Fastify, the MCP SDK and event streams all write through it. */
export class MeteredResponse<Request extends IncomingMessage = IncomingMessage> extends ServerResponse<Request> {
  meter: UnsentBytesMeter | undefined;
  /** The root key of the caller. All requests without a key share one owner. */
  owner = 'anonymous';

  override write(...parameters: unknown[]): boolean {
    const canContinue = super.write(...encodeLargeChunk(parameters));
    this.meter?.update(this);
    return canContinue;
  }

  override end(...parameters: unknown[]): this {
    super.end(...encodeLargeChunk(parameters));
    this.meter?.update(this);
    return this;
  }
}

/** Bounds the response bytes that clients have not read: in time, for each root key and in total. */
export class UnsentBytesMeter {
  private readonly settings: Settings;
  private readonly logger: Logger;
  private readonly shares = new ShareCounter();
  /** Unsent bytes by response, oldest backlog first. */
  private readonly backlogs = new Map<MeteredResponse, number>();
  private readonly observed = new WeakSet<MeteredResponse>();

  constructor(settings: Settings, logger: Logger) {
    this.settings = settings;
    this.logger = logger;
  }

  update(response: MeteredResponse): void {
    const byteCount = response.writableLength;
    if (byteCount < MIN_TRACKED_BYTES || response.req.socket.destroyed) return;
    const { unsent_bytes, write_timeout } = this.settings.current.toolgate.limits;
    if (!this.observed.has(response)) this.observe(response);
    // Node restarts this timer for as long as the client reads some of a pending write.
    if (!this.backlogs.has(response)) response.setTimeout(write_timeout * 1_000);
    this.shares.add(response.owner, byteCount - (this.backlogs.get(response) ?? 0));
    this.backlogs.set(response, byteCount);

    const getUsage = ({ owner }: MeteredResponse): number => this.shares.getUsage(owner);
    if (getUsage(response) > unsent_bytes / 2) {
      for (const other of this.backlogs.keys()) {
        if (other === response || other.owner !== response.owner) continue;
        if (getUsage(response) > unsent_bytes / 2) this.disconnect(other, 'unsent_bytes');
      }
    }
    while (this.shares.total > unsent_bytes && this.backlogs.size > 1) {
      const oldestOfLargestOwner = [...this.backlogs.keys()].reduce((a, b) => (getUsage(b) > getUsage(a) ? b : a));
      this.disconnect(oldestOfLargestOwner, 'unsent_bytes');
    }
  }

  private observe(response: MeteredResponse): void {
    this.observed.add(response);
    onResponseClose(response, () => this.release(response));
    response.on('timeout', () => {
      if (response.writableLength > 0) this.disconnect(response, 'write_timeout');
      else this.release(response);
    });
    response.on('drain', () => {
      if (response.writableLength >= MIN_TRACKED_BYTES) return;
      response.setTimeout(0);
      this.release(response);
    });
  }

  private release(response: MeteredResponse): void {
    this.shares.add(response.owner, -(this.backlogs.get(response) ?? 0));
    this.backlogs.delete(response);
  }

  private disconnect(response: MeteredResponse, setting: string): void {
    const fields = { unsentBytes: response.writableLength, setting: `toolgate.limits.${setting}` };
    this.logger.warn(fields, 'Closed the connection of a client that was not reading its response');
    this.release(response);
    response.req.socket.destroy();
  }
}
