import { createHash } from 'node:crypto';
import type { Settings } from '@toolgate/config';
import { createOutboundDispatcher } from '@toolgate/service-runtime/outbound';
import { request, type Dispatcher } from 'undici';
import { z } from 'zod';
import { InputTooLargeError, type EmbeddingModel, type ModelTraits } from '../model.ts';
import { computeNormalizedSum } from '../vectors.ts';

export interface EndpointOptions extends ModelTraits {
  readonly url: string;
  readonly model: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly dimensions?: number;
  readonly batchSize: number;
  readonly queryTimeoutMs: number;
  readonly queryPrefix: string;
  readonly passagePrefix: string;
}

const EmbeddingResponseSchema = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()).min(1) })),
});
/** The HTTP statuses with which providers reject too many or too long inputs. */
const TOO_LARGE_STATUSES = new Set([400, 413, 422]);
const MAX_TEXT_LENGTH = 4_000;
const MIN_TRUNCATED_LENGTH = 250;
const BATCH_TIMEOUT_MS = 60_000;
const MAX_RESPONSE_BYTES = 256 * 1024 * 1024;

/** An OpenAI-compatible embeddings endpoint. */
export class EndpointModel implements EmbeddingModel {
  readonly space: string;
  batchSize: number;
  private readonly options: EndpointOptions;
  private readonly dispatcher: Dispatcher;
  private dimensions?: number;

  constructor(options: EndpointOptions, settings: Settings) {
    const { url, model, dimensions, passagePrefix } = options;
    // `url` is hashed because it can contain a secret and `space` is stored in the database.
    const urlHash = createHash('sha256').update(url).digest('hex').slice(0, 12);
    this.space = [`${model}@${urlHash}`, dimensions, passagePrefix].filter(Boolean).join('|');
    this.batchSize = options.batchSize;
    this.options = options;
    this.dispatcher = createOutboundDispatcher(settings, { maxResponseSize: MAX_RESPONSE_BYTES });
  }

  async load(): Promise<ModelTraits> {
    const { multilingual, unrelatedSimilarity } = this.options;
    return { multilingual, unrelatedSimilarity };
  }

  embedQueries(texts: readonly string[]): Promise<Float32Array[]> {
    const input = texts.map((text) => this.options.queryPrefix + text);
    return this.post(input, MAX_TEXT_LENGTH, this.options.queryTimeoutMs);
  }

  /**
   * Embeds only the first passage of each document, because endpoints charge per token. On `InputTooLargeError` it
   * halves the batch and then the text length, so it can return fewer vectors than `documents`.
   */
  async embedDocuments(documents: readonly (readonly string[])[]): Promise<Float32Array[]> {
    let input = documents.map(([passage]) => this.options.passagePrefix + passage);
    let length = MAX_TEXT_LENGTH;
    for (;;) {
      try {
        const vectors = await this.post(input, length, BATCH_TIMEOUT_MS);
        if (input.length < documents.length && length === MAX_TEXT_LENGTH) this.batchSize = input.length;
        return vectors;
      } catch (error) {
        if (!(error instanceof InputTooLargeError) || length <= MIN_TRUNCATED_LENGTH) throw error;
        if (input.length > 1) input = input.slice(0, input.length / 2);
        else length /= 2;
      }
    }
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private async post(texts: readonly string[], length: number, timeoutMs: number): Promise<Float32Array[]> {
    const { url, model, headers, dimensions } = this.options;
    const { statusCode, body } = await request(url, {
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify({ model, input: texts.map((text) => text.slice(0, length).toWellFormed()), dimensions }),
      signal: AbortSignal.timeout(timeoutMs),
      dispatcher: this.dispatcher,
    });
    if (statusCode !== 200) {
      // The error body is discarded because it can contain the API key.
      await body.dump();
      throw new (TOO_LARGE_STATUSES.has(statusCode) ? InputTooLargeError : Error)(
        `The endpoint returned HTTP ${statusCode}`,
      );
    }
    const rows = EmbeddingResponseSchema.safeParse(await body.json().catch(() => undefined)).data?.data;
    if (rows?.length !== texts.length) throw new Error('The endpoint did not return a vector for each text');
    this.dimensions ??= rows[0]?.embedding.length;
    if (rows.some(({ embedding }) => embedding.length !== this.dimensions)) {
      throw new Error('The endpoint returned vectors of different lengths');
    }
    return rows
      .sort((row, other) => (row.index ?? 0) - (other.index ?? 0))
      .map(({ embedding }) => computeNormalizedSum([embedding]));
  }
}
