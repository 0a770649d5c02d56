import { forEachYielding } from '@toolgate/service-runtime/event-loop';
import { expect, test, vi } from 'vitest';

test('concurrent forEachYielding loops resume in separate event loop iterations', async () => {
  let clock = 0;
  const now = vi.spyOn(performance, 'now').mockImplementation(() => clock++);
  const turns = [];
  let turn = 0;
  let ticker = setImmediate(function tick() {
    turn++;
    ticker = setImmediate(tick);
  });
  await Promise.all(
    [1, 2, 3].map(() => forEachYielding(['first', 'later'], (item) => item === 'later' && turns.push(turn))),
  );
  clearImmediate(ticker);
  now.mockRestore();
  expect(new Set(turns).size).toBe(3);
});
