import { statSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { createBirpc, type BirpcReturn } from 'birpc';
import { ModelUnloadedError, type EmbeddingModel, type ModelTraits } from '../model.ts';
import type { EncoderOptions } from './encoder.ts';
import type { EncoderFunctions } from './encoder.worker.ts';
import { downloadModel, findWeightsFile, type Downloader } from './model-files.ts';
import { probeTraits } from './probe.ts';

export interface LocalModelOptions extends EncoderOptions {
  /** The model's name on Hugging Face. If set, `directory` is its download cache directory. */
  readonly hubName?: string;
  readonly queryPrefix: string;
  readonly passagePrefix: string;
}

/** A sentence model in a worker thread. */
export class LocalModel implements EmbeddingModel {
  readonly space: string;
  readonly batchSize = 32;
  private readonly options: LocalModelOptions;
  private readonly downloader: Downloader;
  private readonly calls = new Set<Promise<unknown>>();
  private thread?: { readonly worker: Worker; readonly rpc: BirpcReturn<EncoderFunctions> };

  constructor(options: LocalModelOptions, downloader: Downloader) {
    const { hubName, directory, maxTokens, pooling, passagePrefix } = options;
    this.space = [hubName ?? getWeightsVersion(directory), maxTokens, pooling, passagePrefix].filter(Boolean).join('|');
    this.options = options;
    this.downloader = downloader;
  }

  async load(signal: AbortSignal): Promise<ModelTraits> {
    const { hubName: name, directory } = this.options;
    await this.close();
    if (name) await downloadModel({ name, directory, signal, ...this.downloader });
    signal.throwIfAborted();
    // ONNX Runtime reads the process's environment, which a worker thread's `process.env` does not change.
    process.env.ORT_DISABLE_TELEMETRY = '1';
    const worker = new Worker(new URL('./encoder.worker.ts', import.meta.url));
    const rpc = createBirpc<EncoderFunctions>(
      {},
      {
        post: (message) => worker.postMessage(message),
        on: (listener) => void worker.on('message', listener),
        timeout: -1,
      },
    );
    const handleWorkerExit = (reason: string): void => {
      if (this.thread?.worker === worker) this.thread = undefined;
      rpc.$close(new ModelUnloadedError(reason));
    };
    worker
      .on('error', (error: Error) => handleWorkerExit(error.message))
      .on('exit', () => handleWorkerExit('The model worker exited'));
    this.thread = { worker, rpc };
    await this.call((encoder) => encoder.load(this.options));
    return probeTraits(this);
  }

  embedQueries(texts: readonly string[]): Promise<Float32Array[]> {
    return this.call((encoder) => encoder.embedQueries(texts.map((text) => this.options.queryPrefix + text)));
  }

  embedDocuments(documents: readonly (readonly string[])[]): Promise<Float32Array[]> {
    const prefixed = documents.map((passages) => passages.map((passage) => this.options.passagePrefix + passage));
    return this.call((encoder) => encoder.embedDocuments(prefixed));
  }

  async close(): Promise<void> {
    const worker = this.thread?.worker;
    this.thread = undefined;
    // Terminating a thread during a native ONNX Runtime call aborts the process.
    await Promise.allSettled(this.calls);
    await worker?.terminate();
  }

  private async call<Result>(operation: (encoder: BirpcReturn<EncoderFunctions>) => Promise<Result>): Promise<Result> {
    if (!this.thread) throw new ModelUnloadedError('The model worker exited');
    const call = operation(this.thread.rpc);
    this.calls.add(call);
    return call.finally(() => this.calls.delete(call));
  }
}

/** Includes the size and mtime of the weights, so that replacing them creates a new embedding space. */
function getWeightsVersion(directory: string): string {
  const weights = findWeightsFile(directory);
  const file = weights ? statSync(weights) : undefined;
  return `${directory}@${file?.size}-${file?.mtime.toISOString()}`;
}
