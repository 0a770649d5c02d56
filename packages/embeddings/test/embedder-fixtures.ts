import { homedir } from 'node:os';
import { join } from 'node:path';
import { parseConfig, Settings } from '@toolgate/config';
import { createLogger } from '@toolgate/telemetry';
import { onTestFinished } from 'vitest';
import { openEmbedder, type Embedder } from '../src/index.ts';

export const logger = createLogger('silent');

export function createSettings(config: object) {
  return new Settings('config.yaml', parseConfig(JSON.stringify(config), 'config.yaml').config);
}

export function openTestEmbedder(config: object, modelName?: string, log = logger) {
  const embedder = openEmbedder(createSettings(config), modelName, log)!;
  onTestFinished(() => embedder.close());
  return embedder;
}

export const DEFAULT_MODEL_DIRECTORY = join(
  process.env.XDG_CACHE_HOME || join(homedir(), '.cache'),
  'toolgate/models/Xenova/all-MiniLM-L6-v2',
);
export const createEmbeddingsConfig = (embeddings: object) => ({ toolgate: { embeddings } });
export const computeSimilarity = (a: Float32Array, b: Float32Array) =>
  a.reduce((sum, value, index) => sum + value * b[index]!, 0);

export async function embedQuery(embedder: Embedder, text: string) {
  await embedder.waitUntilLoaded();
  return (await embedder.embedQueries([text]))![0]!;
}
