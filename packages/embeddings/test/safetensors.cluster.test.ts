import { existsSync } from 'node:fs';
import { cp, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  DEFAULT_MODEL_DIRECTORY,
  openTestEmbedder,
  computeSimilarity,
  createEmbeddingsConfig,
  embedQuery,
} from './embedder-fixtures.ts';

// The weights are a download of 90 MB, which `npm test` must not need.
test('a directory with safetensors weights gives the vectors of their ONNX export', async () => {
  const text = 'Create a pull request on GitHub';
  const exported = await embedQuery(openTestEmbedder({}), text);
  const directory = join(DEFAULT_MODEL_DIRECTORY, '../../../test-models/safetensors');
  if (!existsSync(directory)) {
    const hub = process.env.HF_ENDPOINT ?? 'https://huggingface.co';
    const weights = await fetch(`${hub}/sentence-transformers/all-MiniLM-L6-v2/resolve/main/model.safetensors`);
    if (!weights.ok) throw new Error(`Hugging Face returned HTTP ${weights.status}`);
    await cp(DEFAULT_MODEL_DIRECTORY, `${directory}.new`, {
      recursive: true,
      filter: (path) => !path.includes('onnx'),
    });
    await writeFile(`${directory}.new/model.safetensors`, weights.body!);
    await rename(`${directory}.new`, directory);
  }
  const built = await embedQuery(openTestEmbedder(createEmbeddingsConfig({ model: directory })), text);
  expect(computeSimilarity(built, exported)).toBeGreaterThan(0.97);
});
