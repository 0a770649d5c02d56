import { fileURLToPath } from 'node:url';
import {
  createTestDatabase,
  startPostgres,
  startToolgate,
  WatchedProcess,
  type TestPostgres,
  type Toolgate,
  type ToolgateOptions,
} from '@toolgate/testkit';
import type { Peer, PeerLauncher, Servers } from './gateways/peers.ts';
import type { Contender, LoadRunner } from './load/load.ts';

const TOOLS_PER_SERVER = 100;

/** The environment of one scenario. Disposing it stops every process that it started. */
export class BenchmarkContext implements AsyncDisposable {
  readonly dataDirectory: string;
  readonly load: LoadRunner;
  upstream = '';
  /** A process of its own, so that writing a long tool list delays no call. */
  catalogs = '';
  private readonly peers: () => PeerLauncher;
  private readonly stops = new AsyncDisposableStack();
  private postgres: TestPostgres | undefined;

  constructor(dataDirectory: string, load: LoadRunner, startPeers: () => PeerLauncher) {
    this.dataDirectory = dataDirectory;
    this.load = load;
    this.peers = startPeers;
  }

  async start(): Promise<void> {
    const script = fileURLToPath(new URL('./upstream/http.worker.ts', import.meta.url));
    const startUpstream = async (): Promise<string> => {
      const upstream = this.stops.use(new WatchedProcess(process.execPath, [script, this.dataDirectory]));
      return (await upstream.waitForOutput(/listening on (\S+)\n/))[1] ?? '';
    };
    [this.upstream, this.catalogs] = await Promise.all([startUpstream(), startUpstream()]);
  }

  /** The server `bench`, with the echo tools. */
  getEchoServer(responseFormat: 'json' | 'events' = 'json'): Servers {
    return { bench: { url: `${this.upstream}/${responseFormat}` } };
  }

  getCatalogServers(tools: number, perServer = TOOLS_PER_SERVER): Servers {
    const servers = Array.from({ length: tools / perServer }, (_, index) => [
      `s${index}`,
      { url: `${this.catalogs}/catalog/${index * perServer}/${perServer}` },
    ]);
    return Object.fromEntries(servers);
  }

  /** Toolgate with its defaults, the embedding model among them, unless the config says otherwise. */
  async startGateway({ config, mode = 'embedded', ...options }: ToolgateOptions): Promise<Toolgate> {
    if (mode === 'cluster') this.postgres ??= this.stops.adopt(await startPostgres(), (postgres) => postgres.remove());
    const databaseUrl = mode === 'cluster' ? await createTestDatabase(this.postgres?.url) : undefined;
    const gateway = await startToolgate({
      ...options,
      mode,
      databaseUrl,
      config: { ...config, toolgate: { embeddings: {}, ...config?.toolgate } },
    });
    return this.stops.adopt(gateway, () => gateway.stop());
  }

  /** Counts the processes of Postgres towards a cluster's CPU time. */
  withDatabase(contender: Contender): Contender {
    return { ...contender, pids: [...contender.pids, ...(this.postgres?.pid ? [this.postgres.pid] : [])] };
  }

  startPeers(servers: Servers, options?: { searching: boolean }): Promise<Peer[]> {
    return this.peers().start(servers, this.stops, options);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stops.disposeAsync();
  }
}
