export interface PageRequest {
  page: number;
  size: number;
}

export function getPageRange({ page, size }: PageRequest): { skip: number; take: number } {
  return { skip: (page - 1) * size, take: size };
}

export function slicePage<Item>(items: Item[], request: PageRequest): Item[] {
  const { skip, take } = getPageRange(request);
  return items.slice(skip, skip + take);
}

export function getPageTotals(
  total: number,
  { page, size }: PageRequest,
): { total_count: number; current_page: number; total_pages: number } {
  return { total_count: total, current_page: page, total_pages: Math.ceil(total / size) };
}
