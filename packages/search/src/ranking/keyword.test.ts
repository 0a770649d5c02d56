import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { extractParameterText } from '../index.ts';
import { searchIds, buildIndex, createTool } from '../../test/fixtures.ts';

const math = [createTool('math-multiply', 'Multiply two numbers'), createTool('math-add', 'Add two numbers')];

describe.each(['keyword', 'overlap', 'hybrid'] as const)('the %s ranker', (ranker) => {
  test('puts add before multiply', async () => {
    expect(await searchIds(buildIndex(math), 'add numbers', { ranker })).toEqual(['math-add', 'math-multiply']);
  });

  test.each(['', '  \n', 'zebra'])('finds nothing for %j', async (query) => {
    expect(await searchIds(buildIndex(math), query, { ranker })).toEqual([]);
  });

  test('filters before applying the limit', async () => {
    const hiddenTools = Array.from({ length: 200 }, (_, n) => createTool(`loud-send_mail_${n}`, 'Send mail'));
    const index = buildIndex([
      ...hiddenTools,
      createTool('quiet-a', 'Can send a thing'),
      createTool('quiet-b', 'Can send a thing'),
    ]);
    const filter = { group: (group: string) => group === 'quiet', item: ({ name }: { name: string }) => name !== 'a' };
    expect(await searchIds(index, 'send mail', { ranker, filter })).toEqual(['quiet-b']);
    expect(await searchIds(index, 'loud-send_mail_7', { ranker, filter })).not.toContain('loud-send_mail_7');
  });

  test('a short id list skips the filter for other items, and reflects index changes', async () => {
    const hiddenTools = Array.from({ length: 200 }, (_, n) => createTool(`loud-send_mail_${n}`, 'Send mail'));
    const [first, later] = [createTool('quiet-a', 'Can send a thing'), createTool('quiet-b', 'Can send a thing')];
    const index = buildIndex([...hiddenTools, first]);
    const [ids, checkedIds] = [new Set([first.id, later.id]), new Set<string>()];
    const filter = { ids, item: ({ id }: { id: string }) => checkedIds.add(id).has(id) && ids.has(id) };
    expect(await searchIds(index, 'send mail', { ranker, filter })).toEqual([first.id]);
    index.delete(first.id);
    index.set(later, later);
    expect(await searchIds(index, 'send mail', { ranker, filter })).toEqual([later.id]);
    expect(checkedIds).toEqual(ids);
  });
});

test.each([
  ['list pull requests', createTool('x-listPullRequests', '')],
  ['http status', createTool('x-getHTTPStatus', '')],
  ['github', createTool('x-a', 'Reads from GitHub')],
  ['translating documents', createTool('x-a', 'Translates a document')],
  ['resume', createTool('x-a', 'Writes a résumé')],
  ['ＰＤＦ', createTool('x-a', 'Merges PDFs')],
  ['发送邮件', createTool('x-a', '向指定地址发送电子邮件')],
  ['이슈 생성', createTool('x-a', '이슈를 생성합니다')],
  ['이슈'.normalize('NFD'), createTool('x-a', '이슈를 생성합니다')],
  ['メール送信', createTool('x-a', 'メールを送信します')],
  [
    'celsius',
    createTool('x-a', '', { details: extractParameterText({ properties: { unit: { enum: ['celsius'] } } }) }),
  ],
  ['constructor', createTool('x-a', 'Finds a constructor or __proto__')],
])('%s finds its tool', async (query, document) => {
  expect(await searchIds(buildIndex([...math, document]), query)).toEqual([document.id]);
});

test('an exact name comes first', async () => {
  const others = Array.from({ length: 8 }, (_, n) =>
    createTool(`a-image_view_${n}`, 'View an image in the image view'),
  );
  const index = buildIndex([...others, createTool('z-view_image', 'Shows a picture from a folder on the disk')]);
  expect((await searchIds(index, 'view image'))[0]).toBe('z-view_image');
  expect((await searchIds(index, 'z-view_image'))[0]).toBe('z-view_image');
});

test('overlap counts substrings and repeats, and keeps the listed order', async () => {
  const documents = [createTool('s-c', 'readdress'), createTool('s-b', 'add'), createTool('s-a', 'two')];
  const index = buildIndex(documents, { listOrder: (a, b) => documents.indexOf(a) - documents.indexOf(b) });
  const { hits } = await index.search({ query: 'two ADD add', limit: 5, ranker: 'overlap' });
  expect(hits.map(({ id, score }) => `${id} ${score}`)).toEqual(['s-c 2', 's-b 2', 's-a 1']);
});

test('an edited index ranks like a newly built one', async () => {
  const words = fc.array(fc.constantFrom('read', 'write', 'file', 'mail', 'send', 'list'), { maxLength: 6 });
  const edit = fc.record({ number: fc.nat(40), text: fc.option(words.map((list) => list.join(' '))) });
  await fc.assert(
    fc.property(fc.array(edit, { minLength: 700, maxLength: 900 }), async (edits) => {
      const edited = buildIndex([]);
      const current = new Map();
      for (const [step, { number, text }] of edits.entries()) {
        const document = createTool(`s-t${number}`, text ?? '');
        if (text === null) edited.delete(document.id);
        else edited.set(document, document);
        current.set(document.id, text === null ? undefined : document);
        if (step % 97 === 0) await searchIds(edited, 'read mail');
      }
      const request = { query: 'read file mail', limit: 10 };
      const fresh = buildIndex([...current.values()].filter(Boolean).reverse());
      expect(await edited.search(request)).toEqual(await fresh.search(request));
    }),
    { seed: 1, numRuns: 10 },
  );
});

test('a large index ranks like a newly built one throughout compaction', async () => {
  const words = (seed: number) =>
    Array.from({ length: 40 }, (_, position) => `w${(seed * (position + 1)) % 311}`).join(' ');
  const current = Array.from({ length: 300 }, (_, position) => createTool(`s-t${position}`, words(position)));
  const edited = buildIndex(current);
  for (let step = 0; step < 630; step++) {
    const document = (current[step % 300] = createTool(`s-t${step % 300}`, words(step + 301)));
    edited.set(document, document);
    if (step % 300 > 12 || step % 3 > 0) continue;
    const request = { query: words(step), limit: 10 };
    expect(await edited.search(request)).toEqual(await buildIndex(current).search(request));
  }
});

test('prefers the title with no terms beyond the query', async () => {
  const createTitledTool = (id: string, title: string, overrides: string) =>
    createTool(id, `${title}. ${overrides}`, { title, labels: [title] });
  const index = buildIndex([
    createTitledTool(
      'shop-op1',
      'Get an order',
      'Needs the read scope. Rate limits apply, and archived entries are left out.',
    ),
    ...['refunds', 'items', 'taxes'].map((part) =>
      createTitledTool(`shop-${part}`, `Get the ${part} of an order`, 'Paged.'),
    ),
  ]);
  expect((await searchIds(index, 'get order'))[0]).toBe('shop-op1');
});

test('treats "open a" as create, but prefers a tool that opens', async () => {
  const index = buildIndex([
    createTool('desk-close_ticket', 'Close a ticket'),
    createTool('desk-create_ticket', 'Create a ticket'),
    createTool('desk-create_file', 'Create a file'),
    createTool('desk-open_file', 'Open a file'),
  ]);
  expect(await searchIds(index, 'open a ticket')).toSatisfy(
    (ids: string[]) => ids.indexOf('desk-create_ticket') < ids.indexOf('desk-close_ticket'),
  );
  expect((await searchIds(index, 'open a file'))[0]).toBe('desk-open_file');
});
