import { expect, test } from 'vitest';
import type { Signals } from '../index.ts';
import { searchIds, buildIndex, OFFICE_TOOLS, createTool } from '../../test/fixtures.ts';

const buildTiedIndex = () =>
  buildIndex([...OFFICE_TOOLS, createTool('a-geocode', 'Finds a place'), createTool('b-geocode', 'Finds a place')]);
const DAY_MS = 86_400_000;

async function getUsageScore(index: ReturnType<typeof buildIndex>, query: string, id: string) {
  const { hits } = await index.search({ query, limit: 10 });
  return hits.find((hit) => hit.id === id)?.contributions.usage;
}

test('a past query finds the tool that it led to, until feedback is cleared', async () => {
  const index = buildTiedIndex();
  index.addFeedback({ keyId: 'k', id: 'weather-forecast', query: 'do I need an umbrella' });
  expect(await searchIds(index, 'umbrella today?')).toEqual(['weather-forecast']);
  expect(await searchIds(index, 'umbrella today?', { filter: { group: (group) => group !== 'weather' } })).toEqual([]);
  index.clearFeedback();
  expect(await searchIds(index, 'umbrella today?')).toEqual([]);
});

test('a sample does not bring back a removed tool, and survives a refresh', async () => {
  const index = buildTiedIndex();
  index.addFeedback({ keyId: 'k', id: 'mail-send', query: 'ping Bo' });
  index.delete('mail-send');
  expect(await searchIds(index, 'ping Bo')).toEqual([]);
  index.set(OFFICE_TOOLS[0]!, OFFICE_TOOLS[0]!);
  expect(await searchIds(index, 'ping Bo')).toEqual(['mail-send']);
});

test("one key's feedback breaks a near tie but never overturns a clear winner", async () => {
  const index = buildTiedIndex();
  index.addFeedback({ keyId: 'k', id: 'b-geocode', query: 'find a place' });
  expect((await searchIds(index, 'find a place'))[0]).toBe('b-geocode');

  const query = 'send email to recipient';
  for (let n = 0; n < 500; n++) index.addFeedback({ keyId: 'k', id: 'math-add', query: `${query} ${'!'.repeat(n)}` });
  const alone = (await getUsageScore(index, query, 'math-add'))!;
  expect(alone).toBeLessThanOrEqual(0.3);
  expect((await searchIds(index, query))[0]).toBe('mail-send');
  index.addFeedback({ keyId: 'other', id: 'math-add', query });
  expect(await getUsageScore(index, query, 'math-add')).toBeGreaterThan(alone);
});

test('a busy key evicts only its own samples', async () => {
  const index = buildTiedIndex();
  index.addFeedback({ keyId: 'quiet', id: 'mail-send', query: 'ping Bo' });
  index.addFeedback({ keyId: 'busy', id: 'math-add', query: 'tally' });
  for (let n = 0; n < 11_000; n++)
    index.addFeedback({ keyId: 'busy', id: n % 2 ? 'mail-send' : `t${n}`, query: `noise ${n}` });
  expect(await searchIds(index, 'ping Bo')).toEqual(['mail-send']);
  expect(await searchIds(index, 'tally')).toEqual([]);
});

test('a sample applies only to searches in its scope', async () => {
  const index = buildTiedIndex();
  index.addFeedback({ scope: 'a', keyId: 'k', id: 'mail-send', query: 'ping Bo' });
  expect(await searchIds(index, 'ping Bo', { scope: 'a' })).toEqual(['mail-send']);
  expect(await searchIds(index, 'ping Bo', { scope: 'b' })).toEqual([]);
  expect(await searchIds(index, 'ping Bo')).toEqual([]);
});

test('at the total limit, the busiest key of the largest scope loses its oldest sample', async () => {
  const index = buildTiedIndex();
  for (const scope of ['small', 'large'])
    index.addFeedback({ scope, keyId: 'quiet', id: 'mail-send', query: 'ping Bo' });
  index.addFeedback({ scope: 'large', keyId: 'busy 0', id: 'math-add', query: 'tally' });
  for (let n = 0; n < 11_000; n++)
    index.addFeedback({ scope: 'large', keyId: `busy ${n % 10}`, id: `t${n}`, query: `noise ${n}` });
  for (const scope of ['small', 'large']) expect(await searchIds(index, 'ping Bo', { scope })).toEqual(['mail-send']);
  expect(await searchIds(index, 'tally', { scope: 'large' })).toEqual([]);
});

test('with more than 2,000 scopes, the least recently updated is evicted', async () => {
  const index = buildTiedIndex();
  for (let n = 0; n <= 2_000; n++) index.addFeedback({ scope: `${n}`, keyId: 'k', id: 'mail-send', query: 'ping Bo' });
  expect(await searchIds(index, 'ping Bo', { scope: '0' })).toEqual([]);
  expect(await searchIds(index, 'ping Bo', { scope: '1' })).toEqual(['mail-send']);
});

const createSchema = (type: string) => ({ properties: { value: { type } }, required: ['value'] });

test.each<[string, Signals, Signals]>([
  ['availability', { available: false }, {}],
  ['success rate', { successRate: 0.5 }, { successRate: 0.99 }],
  ['latency', { latencyMs: 9_000 }, { latencyMs: 100 }],
  ['cost', { cost: 5 }, { cost: 1 }],
  ['a boost', {}, { boost: 1.2 }],
  ['being new', { ageMs: 30 * DAY_MS }, { ageMs: 0 }],
  ['filled parameters', { inputSchema: createSchema('boolean') }, { inputSchema: createSchema('number') }],
])('%s breaks a tie', async (_, a, b) => {
  const query = 'find place 42';
  expect(await searchIds(buildTiedIndex(), query)).toEqual(['a-geocode', 'b-geocode']);
  expect(await searchIds(buildTiedIndex(), query, { signals: ({ group }) => (group === 'a' ? a : b) })).toEqual([
    'b-geocode',
    'a-geocode',
  ]);
});

test('noise in latency and age leaves the order alone, and the boost of a new tool fades', async () => {
  const signals = ({ group }: { group?: string }) =>
    group === 'a' ? { latencyMs: 40, ageMs: 900 } : { latencyMs: 3, ageMs: 1 };
  expect(await searchIds(buildTiedIndex(), 'find place', { signals })).toEqual(['a-geocode', 'b-geocode']);
  const getBoostAtAge = async (days: number) =>
    (await buildTiedIndex().search({ query: 'place', limit: 1, signals: () => ({ ageMs: days * DAY_MS }) })).hits[0]!
      .contributions.usage;
  expect(await getBoostAtAge(3)).toBeCloseTo((await getBoostAtAge(0)) / 2);
  expect(await getBoostAtAge(60)).toBeCloseTo(0, 6);
});

test('exploration replaces the last hit with a runner-up, and only when enabled', async () => {
  const index = buildIndex(Array.from({ length: 8 }, (_, n) => createTool(`s-t${n}`, 'Finds a place')));
  expect(await searchIds(index, 'place', { limit: 3 })).toEqual(['s-t0', 's-t1', 's-t2']);
  expect(await searchIds(index, 'place', { limit: 3, explore: 1 })).toEqual([
    's-t0',
    's-t1',
    expect.stringMatching(/[3-7]/),
  ]);
});

test('confidence is high for a clear match, and low for a tie or a single shared word', async () => {
  const confidence = async (query: string) => (await buildTiedIndex().search({ query, limit: 1 })).hits[0]!.confidence;
  expect(await confidence('add numbers')).toBeGreaterThan(0.7);
  expect(await confidence('math-multiply')).toBeGreaterThan(0.95);
  expect(await confidence('find a place')).toBeLessThan(0.7);
  expect(await confidence('book a hotel room in the old city')).toBeLessThan(0.7);
});
