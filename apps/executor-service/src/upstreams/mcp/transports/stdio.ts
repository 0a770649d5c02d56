import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import type { SandboxOptions } from '@toolgate/contracts/executor';
import { ReadThrottle } from '../../../fairness/read-throttle.ts';
import { UpstreamFailure } from '../../../http-client/upstream-failure.ts';
import type { StdioSandbox } from '../../../sandbox/stdio-sandbox.ts';
import { decodeMessage } from './decode.ts';
import { LineReader } from '../../../http-client/line-reader.ts';
import { createFailureResponse, type ResponseLimits, type UpstreamTransport } from './upstream-transport.ts';
import type { Command, ProcessGroupManager } from '../../../sandbox/process-group-manager.ts';

const MAX_STDERR_BYTES = 2_048;
/** Bounds the memory that is buffered for a child that has stopped reading stdin. */
const MAX_UNREAD_BYTES = 64 * 1024 * 1024;

export interface StdioTransportOptions {
  groups: ProcessGroupManager;
  command: Command;
  sandbox: StdioSandbox;
  sandboxOptions: SandboxOptions | false;
  getLimits(): ResponseLimits;
  /** Called when the child exits unexpectedly. `stderr` is the end of its error output, in whole lines. */
  onExit(reason: string, stderr: string): void;
}

export class StdioTransport implements UpstreamTransport {
  failure: UpstreamFailure | undefined;
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  findRootId?: UpstreamTransport['findRootId'];
  private readonly options: StdioTransportOptions;
  private child: ChildProcessWithoutNullStreams | undefined;
  private lastStderr: Buffer = Buffer.alloc(0);
  private stopping: Promise<void> | undefined;
  private closed = false;

  constructor(options: StdioTransportOptions) {
    this.options = options;
  }

  /** The SDK detects a stdio transport by `pid` and `stderr`, and then treats a probe timeout as a legacy server. */
  get pid(): number | undefined {
    return this.child?.pid;
  }

  get stderr(): Readable | undefined {
    return this.child?.stderr;
  }

  async start(): Promise<void> {
    const { groups, command, sandbox, sandboxOptions } = this.options;
    try {
      if (sandboxOptions === false) {
        this.child = groups.start(command);
        await once(this.child, 'spawn');
        this.attachListeners(this.child);
        return;
      }
      const { child, launchError } = await sandbox.startProcess(command, sandboxOptions);
      this.child = child;
      if (child.pid !== undefined) this.attachListeners(child);
      const message = await launchError;
      if (message || this.closed) {
        void this.stop();
        throw new UpstreamFailure('unreachable', message || 'it was closed while it started');
      }
    } catch (error) {
      if (error instanceof UpstreamFailure) throw error;
      const { message: code } = UpstreamFailure.fromSystemError('unreachable', error);
      throw new UpstreamFailure('unreachable', `its command could not be started: ${code}; check command and cwd`);
    }
  }

  private attachListeners(child: ChildProcessWithoutNullStreams): void {
    const lines = new LineReader(this.options.getLimits().result_bytes, {
      onLine: (text) => {
        const message = decodeMessage(text, this.options.getLimits());
        if (message) this.onmessage?.(message);
      },
      onTooLong: (failure, id) =>
        id === undefined ? this.onerror?.(failure) : this.onmessage?.(createFailureResponse(id, failure)),
    });
    const throttle = new ReadThrottle(() => this.findRootId?.(undefined));
    child.stdout.on('close', () => throttle.release());
    child.stdout.on('data', (chunk: Buffer) => {
      lines.push(chunk);
      throttle.update(child.stdout, lines.pendingBytes);
    });
    child.stderr.on('data', (chunk: Buffer) => {
      this.lastStderr = Buffer.concat([this.lastStderr, chunk]).subarray(-MAX_STDERR_BYTES);
    });
    child.stdin.on('error', (error) => this.onerror?.(error));
    child.on('exit', (code, signal) => {
      this.failure = new UpstreamFailure(
        'lost',
        signal ? `its process was ended by ${signal}` : `its process exited with code ${code}`,
      );
      // Its last reply may still be in the pipe, and its own children may hold the pipe open.
      void Promise.race([once(child, 'close'), this.stop()]).then(() => this.end());
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const stdin = this.child?.stdin;
    if (!stdin?.writable) throw new UpstreamFailure('stale', 'its process has ended');
    if (stdin.writableLength > MAX_UNREAD_BYTES)
      throw new UpstreamFailure('unreachable', 'it is not reading its input');
    // Requests that arrive together cost one system call.
    if (stdin.writableCorked === 0) {
      stdin.cork();
      process.nextTick(() => stdin.uncork());
    }
    stdin.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    this.end();
    await this.stop();
  }

  private async stop(): Promise<void> {
    if (this.child) await (this.stopping ??= this.options.groups.stop(this.child));
  }

  private end(): void {
    if (this.closed) return;
    this.closed = true;
    if (this.failure) {
      // A truncated first line may start inside a secret, which redaction would not match.
      const isTruncated = this.lastStderr.length === MAX_STDERR_BYTES;
      const text = this.lastStderr.toString();
      this.options.onExit(this.failure.message, isTruncated ? text.replace(/^.*/, '') : text);
    }
    this.onclose?.();
  }
}
