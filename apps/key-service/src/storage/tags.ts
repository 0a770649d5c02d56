/** Change tags. A cached authentication result lists those that invalidate it. */
export const tags = {
  /** Invalidates the results for a key, its child keys and its previous secret. */
  key: (id: string): string => `key-id:${id}`,
  /** Invalidates the result for one secret hash, including a cached `unknown_key`. */
  token: (hash: string): string => `key:${hash}`,
  team: (id: string): string => `team:${id}`,
  user: (id: string): string => `user:${id}`,
  settings: 'settings',
};
