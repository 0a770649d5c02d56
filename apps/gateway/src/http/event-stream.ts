import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import type { Config } from '@toolgate/config';

export type McpSettings = Config['toolgate']['mcp'];

const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

/** An HTTP response as server-sent events. */
export class EventStream {
  private readonly response: ServerResponse;
  private readonly maxBacklogBytes: number;

  constructor(response: ServerResponse, settings: McpSettings) {
    this.response = response;
    this.maxBacklogBytes = settings.stream_backlog_bytes;
    response.writeHead(200, HEADERS).flushHeaders();
    // A write behind unsent bytes would restart the write timeout.
    const keepAlive = setInterval(
      () => response.writableLength === 0 && this.write(': keepalive\n\n'),
      settings.keep_alive * 1000,
    ).unref();
    finished(response, () => clearInterval(keepAlive));
  }

  send(message: JSONRPCMessage): void {
    this.sendEvent('message', JSON.stringify(message));
  }

  sendEvent(name: string | undefined, data: string): void {
    this.write(name ? `event: ${name}\ndata: ${data}\n\n` : `data: ${data}\n\n`);
  }

  end(): void {
    this.response.end();
  }

  private write(frame: string): void {
    if (this.response.writableLength > this.maxBacklogBytes) this.response.destroy();
    else if (!this.response.writableEnded) this.response.write(frame);
  }
}
