import { describe, expect, test } from 'vitest';
import { linkCalls } from './link-calls.ts';

describe('linking calls to searches', () => {
  function link(searches: [number, string[]][], calls: [number, string, string?][]) {
    const log = searches.map(
      ([position, hits]) => ({ at: position, hits, called: null, calledRank: null, outcome: null }) as any,
    );
    linkCalls(
      log,
      calls.map(([position, tool, outcome = 'ok']) => ({ at: position, tool, outcome }) as any),
    );
    return log.map(({ called, calledRank, outcome }) => called && `${called} ${calledRank} ${outcome}`);
  }

  test('two searches, then their two calls', () => {
    expect(
      link(
        [
          [1, ['x', 'a']],
          [2, ['b']],
        ],
        [
          [3, 'a'],
          [4, 'b'],
        ],
      ),
    ).toEqual(['a 2 ok', 'b 1 ok']);
  });

  test('a tool that was not shown is a miss, and later calls are not linked', () => {
    expect(
      link(
        [[1, ['a']]],
        [
          [2, 'b'],
          [3, 'a'],
        ],
      ),
    ).toEqual(['b null ok']);
  });

  test('a retry updates the outcome', () => {
    expect(
      link(
        [[1, ['a']]],
        [
          [2, 'a', 'invalid'],
          [3, 'a'],
          [4, 'a', 'failed'],
        ],
      ),
    ).toEqual(['a 1 ok']);
  });

  test('a call before a search, or long after it, is not linked', () => {
    expect(
      link(
        [[5, ['a']]],
        [
          [1, 'a'],
          [3_600_000, 'a'],
        ],
      ),
    ).toEqual([null]);
  });
});
