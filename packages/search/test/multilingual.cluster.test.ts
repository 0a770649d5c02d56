import { expect, test } from 'vitest';
import { buildEmbeddedIndex, searchIds, OFFICE_TOOLS, openModel } from './fixtures.ts';

// The model is a download of 470 MB, which `npm test` must not need.
test('with the multilingual model, Korean and Chinese find English tools', async ({ onTestFinished }) => {
  const embedder = openModel('multilingual');
  onTestFinished(() => embedder.close());
  await embedder.waitUntilLoaded();
  const index = await buildEmbeddedIndex(OFFICE_TOOLS, embedder);
  expect((await searchIds(index, '내일 날씨', { embedder }))[0]).toBe('weather-forecast');
  expect((await searchIds(index, '发送电子邮件', { embedder }))[0]).toBe('mail-send');
}, 300_000);
