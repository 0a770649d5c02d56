import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import { createTempDirectory } from './paths.ts';
import { findProgram } from './programs.ts';
import { WatchedProcess } from './watched-process.ts';

export function findNatsServer(): string {
  return findProgram('nats-server', undefined, 'Install it, for example with `apt-get install nats-server`.');
}

/** A real NATS server on a free loopback port. */
export class NatsServer {
  private port: number | undefined;
  private process: WatchedProcess | undefined;
  private readonly config: string;
  private readonly env: Record<string, string>;

  constructor(config = 'max_payload: 64MB\nmax_pending: 256MB', env: Record<string, string> = {}) {
    this.config = config;
    this.env = env;
  }

  get url(): string {
    return `nats://127.0.0.1:${this.port}`;
  }

  get pid(): number | undefined {
    return this.process?.child.pid;
  }

  /** After `stop`, starts again on the same port. */
  async start(): Promise<this> {
    const directory = createTempDirectory();
    writeFileSync(join(directory, 'nats.conf'), this.config);
    this.port ??= await getPort({ host: '127.0.0.1' });
    const args = ['--config', join(directory, 'nats.conf'), '--addr', '127.0.0.1', '--port', String(this.port)];
    this.process = new WatchedProcess(findNatsServer(), args, { env: this.env });
    await this.process.waitForOutput(/Server is ready/);
    rmSync(directory, { recursive: true });
    return this;
  }

  async stop(): Promise<void> {
    await this.process?.stop();
  }
}
