import type { Requester } from './decision.ts';

/** Whether the caller may read about everything, which is not the same as being allowed to use it. */
export function canReadAll({ principal: { role } }: Pick<Requester, 'principal'>): boolean {
  return role === 'proxy_admin' || role === 'proxy_admin_viewer';
}

/** Whether the caller has the `proxy_admin` role, which may change everything. */
export function isProxyAdmin({ principal: { role } }: Pick<Requester, 'principal'>): boolean {
  return role === 'proxy_admin';
}
