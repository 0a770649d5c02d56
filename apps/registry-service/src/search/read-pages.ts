const PAGE_SIZE = 1_000;

/** Reads the rows with `ids`, or all rows, with keyset pagination on `id`. */
export async function* readPages<Row extends { id: string }>(
  ids: string[] | undefined,
  readPage: (query: {
    where: { id: { gt: string; in?: string[] } };
    orderBy: { id: 'asc' };
    take: number;
  }) => Promise<Row[]>,
): AsyncIterable<Row[]> {
  for (let lastId: string | undefined = ''; lastId !== undefined;) {
    const rows: Row[] = await readPage({
      where: { id: { gt: lastId, in: ids } },
      orderBy: { id: 'asc' },
      take: PAGE_SIZE,
    });
    yield rows;
    lastId = rows[PAGE_SIZE - 1]?.id;
  }
}
