import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { rewriteQuery } from './rewrite.ts';
import { splitSteps } from './steps.ts';
import { searchIds, buildIndex, OFFICE_TOOLS, createTool } from '../../test/fixtures.ts';

test.each([
  ['Hi! Could you please help me resize an image? Thanks!', 'resize an image?'],
  ["I'm looking for a tool that can merge PDFs", 'merge PDFs'],
  ['mail bob@example.com the sheet /home/bob/q3.xlsx', 'mail email address the sheet xlsx file'],
  ['open https://www.github.com/a/b.', 'open github url.'],
  ['read and/or write', 'read and/or write'],
  ['help me', 'help me'],
])('%s is rewritten', (query, plain) => {
  expect(rewriteQuery(query)).toBe(plain);
});

test('filler phrases and paths match no tool', async () => {
  const index = buildIndex([
    ...OFFICE_TOOLS,
    createTool('desk-help', 'Helps: shows help and tells what to look for'),
    createTool('web-home', 'Home'),
  ]);
  expect(await searchIds(index, 'Can you help me? I would like to translate /home/notes please')).toEqual([
    'text-translate',
  ]);
});

test.each([
  ['wether forcast', 'weather-forecast'],
  ['tranlsate', 'text-translate'],
  ['sned', 'mail-send'],
])('the typo in %s is corrected', async (query, id) => {
  expect((await searchIds(buildIndex(OFFICE_TOOLS), query))[0]).toBe(id);
});

test('a word that the catalog has is not taken for a typo', async () => {
  expect(await searchIds(buildIndex([createTool('a-x', 'Trails'), createTool('a-y', 'Trains')]), 'trails')).toEqual([
    'a-x',
  ]);
});

test('built-in synonyms and prefixes match', async () => {
  const index = buildIndex([
    ...OFFICE_TOOLS,
    createTool('fs-rmdir', 'Deletes a directory'),
    createTool('art-a', 'Sells photographs'),
  ]);
  expect((await searchIds(index, 'remove folder'))[0]).toBe('fs-rmdir');
  expect(await searchIds(index, 'photo')).toEqual(['art-a']);
});

test("an admin's synonyms work both ways and for phrases", async () => {
  const index = buildIndex([
    ...OFFICE_TOOLS,
    createTool('git-open', 'Opens a pull request'),
    createTool('ops-a', 'Restarts k8s'),
  ]);
  expect(await searchIds(index, 'MR')).toEqual([]);
  index.setSynonyms([
    ['pull request', 'MR'],
    ['k8s', 'container platform'],
  ]);
  expect(await searchIds(index, 'MR')).toEqual(['git-open']);
  expect(await searchIds(index, 'container platform')).toEqual(['ops-a']);
  expect(await searchIds(index, 'platform container')).toEqual([]);
});

test.each([
  ['get the weather, then email it to Bo', ['get the weather', 'email it to Bo']],
  ['1. fetch the page 2. summarize it', ['fetch the page', 'summarize it']],
  ['查询天气然后发送邮件', ['查询天气', '发送邮件']],
  ['read and write files', []],
  ['add 2 and 3', []],
])('%s is split into steps', (query, steps) => {
  expect(splitSteps(query)).toEqual(steps);
});

test('each step gets a hit', async () => {
  const weather = Array.from({ length: 6 }, (_, n) =>
    createTool(`weather-hourly_rain_forecast_${n}`, 'Hourly rain forecast'),
  );
  const index = buildIndex([...weather, createTool('chat-a', 'Posts to a channel')]);
  expect(await searchIds(index, 'hourly rain weather forecast for a channel post', { limit: 2 })).not.toContain(
    'chat-a',
  );
  expect(await searchIds(index, 'hourly rain weather forecast, then post to a channel', { limit: 2 })).toContain(
    'chat-a',
  );
});

test('history disambiguates a vague query and does not override a specific one', async () => {
  const index = buildIndex([
    ...OFFICE_TOOLS,
    createTool('calendar-cancel', 'Cancels a meeting'),
    createTool('shop-cancel', 'Cancels an order'),
  ]);
  const history = ['I placed an order in the shop'];
  expect((await searchIds(index, 'cancel it', { history }))[0]).toBe('shop-cancel');
  expect((await searchIds(index, 'cancel it', { history: ['my meeting is at noon'] }))[0]).toBe('calendar-cancel');
  expect((await searchIds(index, 'weather forecast today', { history }))[0]).toBe('weather-forecast');
  expect(await searchIds(index, '', { history })).toEqual([]);
});

test('a query in another script that finds nothing is told to retry in English', async () => {
  const search = (query: string) => buildIndex(OFFICE_TOOLS).search({ query, limit: 5 });
  expect(await search('이메일 보내기')).toMatchObject({ hits: [], hint: expect.stringContaining('in English') });
  expect(await search('zebra')).toMatchObject({ hits: [], hint: undefined });
});

test.each(['a', '/a', 'a@', '"', '1,', ' ', 'can you ', '语', '\ud800', '\0'])(
  'a long run of %j is searched',
  async (unit) => {
    const query = `${unit.repeat(32_000 / unit.length)} translate`;
    const signals = () => ({ inputSchema: { properties: { text: { type: 'string' } }, required: ['text'] } });
    expect(await searchIds(buildIndex(OFFICE_TOOLS), query, { signals })).toContain('text-translate');
  },
);

test('a cached word does not retain its source string', async () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const measureHeap = () => (collectGarbage(), process.memoryUsage().heapUsed);
  const index = buildIndex(OFFICE_TOOLS);
  const before = measureHeap();
  for (let n = 0; n < 100; n++)
    await searchIds(index, 'translate', { history: [`averylongidentifier${n}`.padEnd(500_000, '.')] });
  expect(measureHeap() - before).toBeLessThan(20_000_000);
});

test('an unknown name gets the most similar visible names', () => {
  const index = buildIndex(OFFICE_TOOLS);
  expect(index.findSimilarNames('mail_sned', 3).map(({ id }) => id)).toEqual(['mail-send']);
  expect(index.findSimilarNames('mail_sned', 3, { group: (group) => group !== 'mail' })).toEqual([]);
  expect(index.findSimilarNames('math-adf', 1).map(({ id }) => id)).toEqual(['math-add']);
  for (let n = 0; n < 600; n++) index.set(createTool(`bulk-t${n}`, ''), createTool(`bulk-t${n}`, ''));
  expect(index.findSimilarNames('weather-forcast', 3).map(({ id }) => id)).toEqual(['weather-forecast']);
});
