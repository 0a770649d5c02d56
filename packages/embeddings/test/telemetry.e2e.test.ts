import { readdirSync, rmSync } from 'node:fs';
import { createTempDirectory, startToolgate } from '@toolgate/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { DEFAULT_MODEL_DIRECTORY, openTestEmbedder, createEmbeddingsConfig } from './embedder-fixtures.ts';

test('running the default model writes nothing to an empty HOME but the model cache directory', async () => {
  await openTestEmbedder({}).waitUntilLoaded();
  const home = createTempDirectory();
  onTestFinished(() => rmSync(home, { recursive: true }));
  // ONNX Runtime also disables its telemetry when it detects CI.
  const unsetNames = ['ORT_DISABLE_TELEMETRY', 'DO_NOT_TRACK', 'XDG_CACHE_HOME', 'CI', 'GITHUB_ACTIONS'];
  const gateway = await startToolgate({
    config: createEmbeddingsConfig({ model: DEFAULT_MODEL_DIRECTORY }),
    env: { HOME: home, ...Object.fromEntries(unsetNames.map((name) => [name, undefined])) },
  });
  try {
    await expect
      .poll(async () => (await gateway.get('/health/search')).body.ranker, { timeout: 60_000 })
      .toBe('hybrid');
  } finally {
    await gateway.stop();
  }
  const expected = gateway.mode === 'embedded' ? ['.cache', '.cache/toolgate', '.cache/toolgate/models'] : [];
  expect(readdirSync(home, { recursive: true, encoding: 'utf8' }).toSorted()).toEqual(expected);
});
