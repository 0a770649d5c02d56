import type { QueryEmbedder } from '../request.ts';
import { findLargest } from '../find-largest.ts';
import { FeedbackIndex, type FeedbackSample } from './feedback-index.ts';

export const MAX_FEEDBACK_SAMPLES = 10_000;
/** A `FeedbackIndex` takes about 34 kB even with one sample. */
const MAX_SCOPES = 2_000;
const DEFAULT_SCOPE = '';
const EMPTY_INDEX = new FeedbackIndex(DEFAULT_SCOPE);

/**
 * Keeps one `FeedbackIndex` per scope, so that scopes do not share term statistics. Above `MAX_FEEDBACK_SAMPLES` it
 * evicts from the largest scope, so a busy scope cannot evict the history of a smaller one.
 */
export class ScopedFeedbackIndex {
  /** Least recently updated first. */
  private readonly indexes = new Map<string, FeedbackIndex>();
  private readonly embeddingQueue = new Set<FeedbackIndex>();
  private sampleCount = 0;
  private embedding?: Promise<void>;

  getIndex(scope = DEFAULT_SCOPE): FeedbackIndex {
    return this.indexes.get(scope) ?? EMPTY_INDEX;
  }

  addSample(sample: FeedbackSample): void {
    const { scope = DEFAULT_SCOPE } = sample;
    const index = this.indexes.get(scope) ?? new FeedbackIndex(scope);
    this.indexes.delete(scope);
    this.indexes.set(scope, index);
    const previousSize = index.size;
    index.addSample(sample);
    this.sampleCount += index.size - previousSize;
    this.embeddingQueue.add(index);
    if (this.indexes.size > MAX_SCOPES) this.deleteIndex(this.indexes.values().next().value!);
    if (this.sampleCount > MAX_FEEDBACK_SAMPLES) this.evictSample();
  }

  /** Embeds the samples that lack a vector, one batch at a time and round-robin among scopes. */
  embedSamples(embedder: QueryEmbedder): Promise<void> {
    if (this.embeddingQueue.size === 0) return Promise.resolve();
    return (this.embedding ??= this.drainQueue(embedder).finally(() => (this.embedding = undefined)));
  }

  private async drainQueue(embedder: QueryEmbedder): Promise<void> {
    for (const index of this.embeddingQueue) {
      if (!(await index.embedBatch(embedder))) return;
      this.embeddingQueue.delete(index);
      if (index.hasUnembeddedSamples) this.embeddingQueue.add(index);
    }
  }

  private evictSample(): void {
    const index = findLargest(this.indexes.values());
    index.evictSample();
    this.sampleCount--;
    if (index.isEmpty) this.deleteIndex(index);
  }

  private deleteIndex(index: FeedbackIndex): void {
    this.sampleCount -= index.size;
    this.indexes.delete(index.scope);
    this.embeddingQueue.delete(index);
  }
}
