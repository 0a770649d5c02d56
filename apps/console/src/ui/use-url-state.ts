import { navigate, useSearch } from 'wouter/use-browser-location';

type Changes = Record<string, string | number | null | undefined>;

export interface UrlState {
  get: (name: string) => string | undefined;
  /** An empty value removes the parameter. */
  set: (changes: Changes) => void;
  /** Like `set`, and also resets pagination. */
  filter: (changes: Changes) => void;
  page: number;
}

/** Stores filters and open drawers in the URL query, so that they survive a reload and can be linked to. */
export function useUrlState(): UrlState {
  // The router's own hook decodes the query twice, which would change typed text such as `%20`.
  const params = new URLSearchParams(useSearch());
  const set = (changes: Changes): void => {
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      if (value) next.set(name, String(value));
      else next.delete(name);
    }
    navigate(next.size > 0 ? `?${next}` : location.pathname, { replace: true });
  };
  return {
    get: (name) => params.get(name) || undefined,
    set,
    filter: (changes) => set({ ...changes, page: null, cursor: null }),
    page: Number(params.get('page')) || 1,
  };
}

export function buildLink(path: string, params: Record<string, string>): string {
  return `${path}?${new URLSearchParams(params)}`;
}
