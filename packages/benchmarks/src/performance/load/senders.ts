import { connect } from '@nats-io/transport-node';
import { Client } from 'undici';
import type { Request } from './job.ts';

export interface Sender {
  /** Resolves to the reply's text, and rejects when the request fails. */
  send(fill: (template: string) => string): Promise<string>;
  close(): Promise<void>;
}

function createHttpSender({ url, method = 'POST', headers = {}, body }: Request): Sender {
  const { origin } = new URL(url);
  const client = new Client(origin);
  const headerList = Object.entries(headers).flat();
  return {
    // `dispatch` is undici's cheapest interface; the generator shares its cores with what it measures.
    send: (fill) =>
      new Promise((resolve, reject) => {
        const chunks: Buffer[] = [];
        let status = 0;
        client.dispatch(
          { method, path: fill(url.slice(origin.length)), headers: headerList.map(fill), body: body && fill(body) },
          {
            onRequestStart: () => undefined,
            onResponseStart: (_controller, code) => (status = code),
            onResponseData: (_controller, chunk) => chunks.push(chunk),
            onResponseError: (_controller, error) => reject(error),
            onResponseEnd() {
              const text = Buffer.concat(chunks).toString('latin1');
              if (status === 200) resolve(text);
              else reject(new Error(`${status} ${text}`));
            },
          },
        );
      }),
    close: () => client.close(),
  };
}

export async function openSenders(request: Request, count: number): Promise<Sender[]> {
  const { protocol, host, pathname } = new URL(request.url);
  if (protocol !== 'nats:') return Array.from({ length: count }, () => createHttpSender(request));
  const connection = await connect({ servers: host, noAsyncTraces: true });
  return Array<Sender>(count).fill({
    send: async (fill) =>
      (await connection.request(pathname.slice(1), fill(request.body ?? ''), { timeout: 60_000 })).string(),
    close: () => connection.close(),
  });
}
