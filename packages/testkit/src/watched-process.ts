import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

const OUTPUT_TIMEOUT_MS = 110_000;
const running = new Set<ChildProcess>();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/** A child process whose output is kept, and which ends when this process does. */
export class WatchedProcess {
  readonly child: ChildProcess;
  readonly exited: Promise<number | null>;
  stdout = '';
  /** Standard output and standard error together. */
  output = '';

  constructor(command: string, args: string[], options: SpawnOptions = {}) {
    this.child = spawn(command, args, options);
    running.add(this.child);
    this.child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      this.stdout += text;
      this.output += text;
    });
    this.child.stderr?.setEncoding('utf8').on('data', (text: string) => (this.output += text));
    this.child.on('error', (error) => (this.output += error.message));
    this.exited = new Promise((resolve) => this.child.on('close', resolve));
    void this.exited.then(() => running.delete(this.child));
  }

  async waitForOutput(pattern: RegExp): Promise<RegExpExecArray> {
    for (const deadline = Date.now() + OUTPUT_TIMEOUT_MS; Date.now() < deadline; await sleep(20)) {
      const match = pattern.exec(this.output);
      if (match) return match;
      if (!running.has(this.child)) break;
    }
    throw new Error(`${this.child.spawnargs.join(' ')} never printed ${pattern}:\n${this.output}`);
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop('SIGKILL');
  }
}
