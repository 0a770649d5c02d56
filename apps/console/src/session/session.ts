import { createContext, use } from 'react';
import type { Identity } from '../api/types.ts';

/** Controls only which UI elements are shown. The API enforces authorization. */
export interface Session extends Identity {
  isAdmin: boolean;
  /** A proxy admin or an admin viewer. */
  canReadAll: boolean;
}

export const SessionContext = createContext<Session | null>(null);

export function createSession(identity: Identity): Session {
  const isAdmin = identity.user_role === 'proxy_admin';
  return { ...identity, isAdmin, canReadAll: isAdmin || identity.user_role === 'proxy_admin_viewer' };
}

export function useSession(): Session {
  return use(SessionContext) as Session;
}
