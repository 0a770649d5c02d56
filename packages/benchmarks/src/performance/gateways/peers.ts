import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, WatchedProcess } from '@toolgate/testkit';
import { ConstantBackoff, handleAll, retry } from 'cockatiel';
import getPort from 'get-port';
import type { Contender } from '../load/load.ts';
import { createMcpRequest, openSession } from './mcp-request.ts';

export type Servers = Record<string, { url: string }>;

interface ToolCall {
  name: string;
  arguments: object;
}

interface PeerKind {
  name: string;
  /** A file in the scratch directory that exists once it is installed. */
  installed: string;
  install: string[][];
  /** A command that prints the installed version. */
  version: string[];
  command: (port: string) => string[];
  path: string;
  /** How it calls `echo` on the server `bench`. */
  echo: (args: object) => ToolCall;
  /** Unset for a peer whose search needs a database or a model. */
  search?: { call: ToolCall; hit: string };
}

const LITELLM_KEY = 'sk-bench';
const pipInstall = (directory: string, name: string): string[][] => [
  ['python3', '-m', 'venv', directory],
  [`${directory}/bin/pip`, 'install', '--quiet', '--only-binary', ':all:', name],
];
const pipVersion = (directory: string, name: string): string[] => [
  `${directory}/bin/python`,
  '-c',
  `import importlib.metadata as m; print(m.version('${name}'))`,
];

const PEERS: PeerKind[] = [
  {
    name: 'Ratel',
    installed: 'node_modules/@ratel-ai/mcp-server',
    install: [['npm', 'install', '--prefix', '.', '--ignore-scripts', '@ratel-ai/mcp-server']],
    version: [process.execPath, '-p', `require('./node_modules/@ratel-ai/mcp-server/package.json').version`],
    command: (port) => [process.execPath, 'ratel.mjs', port],
    path: '/mcp',
    echo: (args) => ({ name: 'invoke_tool', arguments: { toolId: 'bench__echo', args } }),
    search: { call: { name: 'search_tools', arguments: { query: '{query}' } }, hit: 'toolId' },
  },
  {
    name: 'FastMCP',
    installed: 'fastmcp-venv/bin/fastmcp',
    install: pipInstall('fastmcp-venv', 'fastmcp'),
    version: pipVersion('fastmcp-venv', 'fastmcp'),
    command: (port) => ['fastmcp-venv/bin/python', 'fastmcp_gateway.py', port],
    path: '/mcp',
    echo: (args) => ({ name: 'call_tool', arguments: { name: 'bench_echo', arguments: args } }),
    search: { call: { name: 'search_tools', arguments: { query: '{query}' } }, hit: 'inputSchema' },
  },
  {
    name: 'LiteLLM',
    installed: 'litellm-venv/bin/litellm',
    install: pipInstall('litellm-venv', 'litellm[proxy]'),
    version: pipVersion('litellm-venv', 'litellm'),
    command: (port) => ['litellm-venv/bin/litellm', '--config', 'litellm.json', '--host', '127.0.0.1', '--port', port],
    path: '/mcp/',
    echo: (args) => ({ name: 'bench-echo', arguments: args }),
  },
];

const QUIET = {
  DO_NOT_TRACK: '1',
  FASTMCP_CHECK_FOR_UPDATES: 'off',
  LITELLM_LOCAL_MODEL_COST_MAP: 'True',
  LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: 'True',
  LITELLM_LOCAL_BLOG_POSTS: 'True',
  LITELLM_TELEMETRY: 'False',
  LITELLM_LOG: 'WARNING',
  LITELLM_MASTER_KEY: LITELLM_KEY,
};

const startupRetryPolicy = retry(handleAll, { maxAttempts: 240, backoff: new ConstantBackoff(500) });

export interface Peer {
  echo: Contender;
  search: Contender | undefined;
}

/** Other gateways, installed by name into a scratch directory. They are no dependency of Toolgate. */
export class PeerLauncher {
  private readonly directory: string;
  private readonly kinds: PeerKind[];

  constructor(directory: string, names: string[]) {
    this.directory = directory;
    mkdirSync(directory, { recursive: true });
    cpSync(join(ROOT, 'packages/benchmarks/peers'), directory, { recursive: true });
    this.kinds = PEERS.filter((kind) => names.includes(kind.name.toLowerCase()) && this.install(kind));
    for (const { name, version } of this.kinds) {
      console.log(
        `${name} ${execFileSync(version[0]!, version.slice(1), { cwd: directory, encoding: 'utf8' }).trim()}`,
      );
    }
  }

  async start(servers: Servers, stops: AsyncDisposableStack, { searching = false } = {}): Promise<Peer[]> {
    writeFileSync(join(this.directory, 'servers.json'), JSON.stringify(servers));
    writeFileSync(join(this.directory, 'litellm.json'), JSON.stringify({ mcp_servers: servers }));
    const peers: Peer[] = [];
    for (const kind of this.kinds) if (kind.search || !searching) peers.push(await this.startPeer(kind, stops));
    return peers;
  }

  private install({ name, installed, install }: PeerKind): boolean {
    if (existsSync(join(this.directory, installed))) return true;
    try {
      for (const [command = '', ...args] of install)
        execFileSync(command, args, { cwd: this.directory, stdio: ['ignore', 2, 2] });
      return true;
    } catch {
      console.error(`${name} did not install, and is left out.`);
      return false;
    }
  }

  private async startPeer({ name, command, path, echo, search }: PeerKind, stops: AsyncDisposableStack): Promise<Peer> {
    const port = await getPort({ host: '127.0.0.1' });
    const [program = '', ...args] = command(String(port));
    const peer = stops.use(
      new WatchedProcess(program, args, { cwd: this.directory, env: { ...process.env, ...QUIET } }),
    );
    const headers = { authorization: `Bearer ${LITELLM_KEY}` };
    const endpoint = await startupRetryPolicy
      .execute(() => openSession({ url: `http://127.0.0.1:${port}${path}`, headers }))
      .catch((cause: unknown) => {
        throw new Error(`${name} did not start:\n${peer.output}`, { cause });
      });
    const pids = [peer.child.pid ?? 0];
    return {
      echo: {
        name,
        pids,
        request: { ...createMcpRequest(endpoint, 'tools/call', echo({ text: 'echo-{n}' })), expect: 'echo-{n}' },
      },
      search: search && {
        name,
        pids,
        request: { ...createMcpRequest(endpoint, 'tools/call', search.call), expect: '"result"', count: search.hit },
      },
    };
  }
}
