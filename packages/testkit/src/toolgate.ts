import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { Api } from './api.ts';
import { seedDataDirectory } from './data-template.ts';
import { NatsServer } from './nats.ts';
import { createTempDirectory } from './paths.ts';
import { createTestDatabase } from './postgres.ts';
import { ToolgateProcess } from './process.ts';

const MASTER_KEY = 'sk-test-master-key';
const APPS = ['key-service', 'catalog-service', 'registry-service', 'executor-service', 'gateway'] as const;
const READY_TIMEOUT_MS = 100_000;

export type AppName = (typeof APPS)[number];
type ConfigFile = Record<string, unknown> & { toolgate?: Record<string, unknown> };

export interface ToolgateOptions {
  /** The content of config.yaml. Embedding models are off unless it sets `toolgate.embeddings`. */
  config?: ConfigFile;
  env?: Record<string, string>;
  /** The mode of the running suite when unset. */
  mode?: 'embedded' | 'cluster';
  /** Cluster only: more than one process of an app. */
  replicas?: Partial<Record<AppName, number>>;
  /** Cluster only: a server to use instead of a plain one. It is started and stopped with the rest. */
  nats?: NatsServer;
  databaseUrl?: string;
}

interface Member {
  /** Unset for the one process of embedded mode. */
  app: AppName | undefined;
  process: ToolgateProcess;
  url: string;
}

/** The built product, as one process or as a cluster on real NATS and Postgres. Requests go to its first gateway. */
export class Toolgate extends Api {
  readonly directory = createTempDirectory();
  readonly configFile = join(this.directory, 'config.yaml');
  readonly dataDir = join(this.directory, 'data');
  readonly mode: 'embedded' | 'cluster';
  /** What each process is started with; a restart picks up changes. */
  readonly env: Record<string, string | undefined>;
  readonly members: Member[] = [];
  nats: NatsServer | undefined;
  private readonly options: ToolgateOptions;
  private readonly allProcesses: ToolgateProcess[] = [];

  constructor(options: ToolgateOptions) {
    super('', MASTER_KEY);
    this.options = options;
    this.mode = options.mode ?? (process.env.TOOLGATE_TEST_MODE === 'cluster' ? 'cluster' : 'embedded');
    this.env = { LITELLM_MASTER_KEY: MASTER_KEY, ...options.env };
  }

  get gateways(): Api[] {
    return this.listMembers('gateway').map(({ url }) => new Api(url, this.masterKey));
  }

  /** Everything that any of its processes has printed. */
  get logs(): string {
    return this.allProcesses.map(({ output }) => output).join('');
  }

  listMembers(app: AppName): Member[] {
    return this.members.filter((member) => (member.app ?? app) === app);
  }

  writeConfig(config: ConfigFile | string): void {
    const text =
      typeof config === 'string'
        ? config
        : stringify({ ...config, toolgate: { embeddings: { model: 'none' }, ...config.toolgate } });
    writeFileSync(`${this.configFile}.new`, text);
    renameSync(`${this.configFile}.new`, this.configFile);
  }

  async start(): Promise<void> {
    const { config = {}, replicas, nats, databaseUrl } = this.options;
    this.writeConfig(config);
    if (this.mode === 'cluster') {
      this.nats = await (nats ?? new NatsServer()).start();
      this.env.NATS_URL ??= this.nats.url;
      this.env.DATABASE_URL = databaseUrl ?? (await createTestDatabase());
    } else {
      await seedDataDirectory(this.dataDir);
    }
    const apps =
      this.mode === 'cluster' ? APPS.flatMap((app) => Array<AppName>(replicas?.[app] ?? 1).fill(app)) : [undefined];
    this.members.push(...apps.map((app) => ({ app, process: this.spawn(app, '0'), url: '' })));
    for (const member of this.members) member.url = await member.process.url();
    this.url = this.gateways[0]?.url ?? '';
    await this.waitUntilReady();
  }

  /** Stops the members, by default all, and starts them again on their ports. One that has ended is just started. */
  async restart(members: Member[] = this.members, signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    await Promise.all(members.map((member) => member.process.stop(signal)));
    for (const member of members) member.process = this.spawn(member.app, new URL(member.url).port);
    for (const member of members) await member.process.url();
    await this.waitUntilReady();
  }

  async waitUntilReady(): Promise<void> {
    const deadline = Date.now() + READY_TIMEOUT_MS;
    for (const { url } of this.members) {
      while ((await new Api(url, this.masterKey).get('/health/readiness')).status !== 200) {
        if (Date.now() > deadline) throw new Error(`Toolgate did not become ready:\n${this.logs}`);
        await sleep(50);
      }
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.allProcesses.map((started) => started.stop()));
    await this.nats?.stop();
    rmSync(this.directory, { recursive: true, force: true });
  }

  private spawn(app: AppName | undefined, port: string): ToolgateProcess {
    const modeArguments = app ? ['--only', app] : ['--data-dir', this.dataDir];
    const started = new ToolgateProcess(
      ['serve', '--config', this.configFile, '--port', port, ...modeArguments],
      this.env,
    );
    this.allProcesses.push(started);
    return started;
  }
}

export async function startToolgate(options: ToolgateOptions = {}): Promise<Toolgate> {
  const toolgate = new Toolgate(options);
  await toolgate.start().catch(async (error: unknown) => {
    await toolgate.stop();
    throw error;
  });
  return toolgate;
}
