import { expect, test } from 'vitest';
import type { ServerTools, CatalogView } from '../cache/catalog-view.ts';
import { ViewFilterCache } from './view-filter.cache.ts';

const part = { server: {}, list: { group: 'mail', tools: ['send', 'read'] } } as unknown as ServerTools;
const createView = (tools: string[]) =>
  ({
    parts: [part],
    getServerTools: (group: string) => (group === 'mail' ? part : undefined),
    listServerTools: () => tools.map((name) => ({ name: `mail-${name}`, server: { id: 'mail' } })),
  }) as unknown as CatalogView;

test('a group is fully visible only while the index has the same list as the view', () => {
  const index = { version: 0, isIndexed: () => true };
  const filters = new ViewFilterCache(index);
  const view = createView(['send', 'read']);
  expect(filters.getFilter(view).group!('mail')).toBe('whole');
  expect(filters.getFilter(view).group!('bank')).toBe(false);
  expect(filters.getFilter(view, () => true).group!('mail')).toBe(true);
  expect(filters.getFilter(createView(['read'])).group!('mail')).toBe(true);

  Object.assign(index, { version: 1, isIndexed: () => false });
  expect(filters.getFilter(view).group!('mail')).toBe(true);
});

test('a view returns the same id list each time, so that the index can cache its mask', () => {
  const filters = new ViewFilterCache({ version: 0, isIndexed: () => true });
  const view = createView(['read']);
  const { ids } = filters.getFilter(view);
  expect([ids?.size, ids?.keys()]).toEqual([1, ['mail-read']]);
  expect(filters.getFilter(view, () => true).ids).toBe(ids);
});
