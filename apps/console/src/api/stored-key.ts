import { useSyncExternalStore } from 'react';
import { queryClient } from './query-client.ts';

// Stored in `sessionStorage`, so that the key is deleted when the tab closes.
const STORAGE_KEY = 'toolgate.key';
/** Storage key of the encrypted refresh token, which is removed on sign-out. */
export const RENEWAL_STORAGE_KEY = 'toolgate.renewal';

const listeners = new Set<() => void>();
let signOutReason: string | undefined;

function notifySessionChange(): void {
  queryClient.clear();
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function getStoredKey(): string | null {
  return sessionStorage.getItem(STORAGE_KEY);
}

export function useStoredKey(): string | null {
  return useSyncExternalStore(subscribe, getStoredKey);
}

export function signIn(key: string): void {
  sessionStorage.setItem(STORAGE_KEY, key);
  signOutReason = undefined;
  notifySessionChange();
}

/** Stores a rotated secret or renewed access token without clearing the query cache. */
export function replaceSecret(key: string): void {
  sessionStorage.setItem(STORAGE_KEY, key);
}

export function signOut(reason?: string): void {
  sessionStorage.removeItem(STORAGE_KEY);
  sessionStorage.removeItem(RENEWAL_STORAGE_KEY);
  signOutReason = reason;
  notifySessionChange();
}

export function getSignOutReason(): string | undefined {
  return signOutReason;
}
