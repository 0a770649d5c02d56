import { ToolgateError, type Client, type ErrorCode } from '@toolgate/contracts';
import type { Principal } from '@toolgate/contracts/keys';

export interface Requester {
  principal: Principal;
  client: Client;
}

export type Level = 'key' | 'team';

/** The setting that denied, as `<where it is set>.<field>`. It can reveal that a server exists: show it only to admins. */
export type Rule =
  | `${Level}.${'mcp_servers' | 'mcp_tool_permissions' | 'read_only' | 'scopes' | 'agents' | 'skills' | 'allowed_ips'}`
  | `server.${'disabled' | 'available_on_public_internet' | 'allowed_ips'}`
  | `server.${'allowed_tools' | 'disallowed_tools' | 'allowed_params' | 'read_only'}`
  | 'gateway.allowed_ips'
  | 'key.expires'
  | 'key.tools'
  | 'tool.withheld';

export interface Denial {
  allowed: false;
  rule: Rule;
  code: ErrorCode;
  message: string;
}

export type Decision = { allowed: true } | Denial;

export const ALLOWED: Decision = Object.freeze({ allowed: true });

export function deny(rule: Rule, code: ErrorCode, message: string): Denial {
  return { allowed: false, rule, code, message };
}

export function assertAllowed(decision: Decision): void {
  if (!decision.allowed) throw new ToolgateError(decision.code, decision.message);
}
