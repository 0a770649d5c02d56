import { expect, onTestFinished, test, vi } from 'vitest';
import type { Measurement } from './load/load.ts';
import { getBestResult, printTarget } from './report.ts';

test('a target is compared with the best peer, and is not met when no peer ran', () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => undefined);
  onTestFinished(() => log.mockRestore());
  const peers = [{ p50Ms: 8 }, { p50Ms: 1 }] as Measurement[];
  printTarget('latency', 2 / getBestResult(peers).p50Ms, { atMost: 1 });
  printTarget('latency', 2 / getBestResult([]).p50Ms, { atMost: 1 });
  expect(log.mock.calls).toEqual([['\nMISSED: latency: 2 (at most 1)'], ['\nNot measured: latency']]);
});
