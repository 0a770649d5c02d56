import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { toPlainNumbers, type JsonObject } from '@toolgate/json';
import { LRUCache } from 'lru-cache';
import type { Caller } from '@toolgate/service-runtime';
import { PermitRejectedError } from '../fairness/fair-semaphore.ts';
import { WorkerPool } from '../workers/worker-pool.ts';
import { compileSchema, type ValidateFunction } from './compile-schema.ts';
import { hasBoundedCost, isSmallValue } from './cost.ts';
import type { SchemaValidationResult, ValidationJob } from './schema.worker.ts';

const VALIDATOR_CACHE_SIZE = 2_000;
const FAST_POOL_TIMEOUT_MS = 100;
const MAX_SLOW_JOBS = 32;
const MAX_HEAP_MB = 1_024;

function createPool(maxQueued: number): WorkerPool<ValidationJob, SchemaValidationResult> {
  const options = {
    maxThreads: 1,
    maxQueued,
    maxHeapMb: MAX_HEAP_MB,
    idleTimeoutMs: Infinity,
    terminatesOnAbort: false,
  };
  return new WorkerPool(new URL('./schema.worker.ts', import.meta.url), options);
}

/** A job that exhausts its thread's heap is treated like one that timed out. */
function handleOutOfMemory(error: NodeJS.ErrnoException): null {
  if (error.code === 'ERR_WORKER_OUT_OF_MEMORY') return null;
  throw error;
}

/**
 * Validates values against untrusted schemas. Validation with a bounded cost runs on the main thread. The rest runs in
 * the fast pool, and moves to the slow pool on timeout, so that it blocks neither the event loop nor other tools.
 */
@Injectable()
export class SchemaValidator implements OnModuleDestroy {
  private readonly prepared = new WeakMap<JsonObject, { text: string; isCostBounded: boolean }>();
  private readonly compiled = new LRUCache<string, ValidateFunction>({
    max: VALIDATOR_CACHE_SIZE,
    memoMethod: (text) => compileSchema(text),
  });
  private readonly fastPool = createPool(Infinity);
  private readonly slowPool = createPool(MAX_SLOW_JOBS);

  constructor(private readonly settings: Settings) {}

  /** Returns the validation errors. The result is a promise only if a worker thread is needed. */
  validate(caller: Caller, schema: JsonObject, value: unknown): string[] | Promise<string[]> {
    const prepared = this.prepared.getOrInsertComputed(schema, () => ({
      text: JSON.stringify(schema),
      isCostBounded: hasBoundedCost(schema),
    }));
    const plainValue = toPlainNumbers(value);
    return prepared.isCostBounded && isSmallValue(plainValue)
      ? this.compiled.memo(prepared.text)(plainValue)
      : this.validateInWorker(caller, prepared.text, plainValue).catch(throwRejection);
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all([this.fastPool.close(), this.slowPool.close()]);
  }

  private async validateInWorker({ principal, signal }: Caller, schemaText: string, value: unknown): Promise<string[]> {
    const job = { rootId: principal.rootId, schemaText, value };
    const result = await this.fastPool
      .run(job.rootId, { ...job, timeoutMs: FAST_POOL_TIMEOUT_MS, skipsSlowSchemas: true }, signal)
      .catch(handleOutOfMemory);
    if (result) return result;
    const seconds = this.settings.current.toolgate.upstreams.validation_timeout;
    const slowResult = await this.slowPool
      .run(job.rootId, { ...job, timeoutMs: seconds * 1_000, skipsSlowSchemas: false }, signal)
      .catch(handleOutOfMemory);
    return slowResult ?? [`validation took over ${seconds} s; send shorter or simpler values`];
  }
}

function throwRejection(error: unknown): never {
  if (!(error instanceof PermitRejectedError)) throw error;
  if (error.reason === 'cancelled') throw new ToolgateError('cancelled', 'The request was cancelled.');
  const message =
    'Too many calls with arguments that are slow to validate are queued, so nothing ran. Try again shortly.';
  throw new ToolgateError('rate_limited', message, { retryAfterSeconds: 1 });
}
