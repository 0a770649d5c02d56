import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { METRICS_CONTENT_TYPE, renderMetrics } from '@toolgate/telemetry';
import type { RunningApp } from '../runtime.ts';

async function sendMetrics(response: ServerResponse): Promise<void> {
  const text = await renderMetrics();
  response.writeHead(200, { 'content-type': METRICS_CONTENT_TYPE }).end(text);
}

/** Serves health probes and Prometheus metrics. It requires no key, so `port` must not be published. */
export async function startProbeServer(
  isReady: () => boolean,
  host: string,
  port: number,
): Promise<RunningApp & { port: number }> {
  const server = createServer(({ url }, response) => {
    if (url === '/health/liveliness') response.writeHead(200).end();
    else if (url === '/health/readiness') response.writeHead(isReady() ? 200 : 503).end();
    else if (url === '/metrics') void sendMetrics(response);
    else response.writeHead(404).end();
  });
  await once(server.listen(port, host), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => server[Symbol.asyncDispose]() };
}
