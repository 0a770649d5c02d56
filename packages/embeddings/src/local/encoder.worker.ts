import { parentPort } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import { computeNormalizedSum } from '../vectors.ts';
import { loadEncoder, type Encoder, type EncoderOptions } from './encoder.ts';

let encoder: Encoder;
let pendingQueries: Promise<unknown> = Promise.resolve();

const functions = {
  async load(options: EncoderOptions): Promise<void> {
    encoder = await loadEncoder(options);
  },

  embedQueries(texts: readonly string[]): Promise<Float32Array[]> {
    const vectors = Promise.all(texts.map((text) => encoder.encode(text)));
    pendingQueries = vectors.catch(() => {});
    return vectors;
  },

  async embedDocuments(documents: readonly (readonly string[])[]): Promise<Float32Array[]> {
    const vectors: Float32Array[] = [];
    for (const passages of documents) {
      const parts: Float32Array[] = [];
      for (const passage of passages) {
        await pendingQueries;
        parts.push(await encoder.encode(passage));
      }
      vectors.push(computeNormalizedSum(parts));
    }
    return vectors;
  },
};
export type EncoderFunctions = typeof functions;

createBirpc(functions, {
  post: (message) => parentPort!.postMessage(message),
  on: (listener) => void parentPort!.on('message', listener),
});
