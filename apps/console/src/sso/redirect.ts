import type { FlowCallback, FlowStart } from '@toolgate/contracts/keys';

// Stored in `sessionStorage`, so that only the tab that started a flow can complete it.
const STORAGE_KEY = 'toolgate.flow';

export type FlowKind = 'sign-in' | 'connect';

interface StoredFlow {
  kind: FlowKind;
  flow: string;
  /** The path and query to restore after sign-in. */
  from: string;
}

export function redirectToProvider({ authorization_url, flow }: FlowStart, kind: FlowKind): void {
  const stored: StoredFlow = { kind, flow, from: location.pathname + location.search };
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(stored));
  location.assign(authorization_url);
}

/**
 * Returns the OAuth callback in the current URL, if any, and removes its authorization code from the URL and history.
 * Returns 'unexpected' if this tab started no flow.
 */
export function consumeCallback(): (Omit<StoredFlow, 'flow'> & { callback: FlowCallback }) | 'unexpected' | undefined {
  const { search: query, pathname } = location;
  const params = new URLSearchParams(query);
  if (!params.has('state') || !(params.has('code') || params.has('error'))) return undefined;
  const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? 'null') as StoredFlow | null;
  sessionStorage.removeItem(STORAGE_KEY);
  history.replaceState(null, '', pathname);
  return stored ? { ...stored, callback: { flow: stored.flow, query } } : 'unexpected';
}
