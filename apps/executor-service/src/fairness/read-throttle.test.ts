import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ReadThrottle } from './read-throttle.ts';

function startRead(rootId, byteCount) {
  const read = { isPaused: false, throttle: new ReadThrottle(() => rootId) };
  read.throttle.update({ pause: () => (read.isPaused = true), resume: () => (read.isPaused = false) }, byteCount);
  return read;
}

test('large messages wait for a permit, which goes to the root key with the fewest, and small ones never wait', async () => {
  const flood = Array.from({ length: 5 }, () => startRead('flood', 2 ** 20));
  const [large, small] = [startRead('other', 2 ** 20), startRead('other', 2 ** 20 - 1)];
  const listPaused = () => [...flood, large, small].map(({ isPaused }) => isPaused);
  await yieldToEventLoop();
  expect(listPaused()).toEqual([false, false, true, true, true, true, false]);

  flood[0].throttle.release();
  await yieldToEventLoop();
  expect(listPaused()).toEqual([false, false, true, true, true, false, false]);

  for (const { throttle } of [...flood, large]) throttle.release();
});
