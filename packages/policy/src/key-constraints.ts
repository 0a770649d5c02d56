import { isAddressAllowed } from './addresses.ts';
import { ALLOWED, deny, type Decision, type Denial, type Requester, type Rule } from './decision.ts';

export function denyAddress(rule: Rule, address: string): Denial {
  return deny(rule, 'address_denied', `Access forbidden: IP address ${address} not allowed.`);
}

/**
 * Checks the client address against the gateway's, team's and key's `allowed_ips`, and the key's expiry against `now`.
 */
export function checkKeyConstraints(
  { principal, client: { address } }: Requester,
  gatewayAllowedIps: readonly string[] | null | undefined,
  now: number = Date.now(),
): Decision {
  if (!isAddressAllowed(gatewayAllowedIps, address)) return denyAddress('gateway.allowed_ips', address);
  if (!isAddressAllowed(principal.team?.allowedIps, address)) return denyAddress('team.allowed_ips', address);
  if (!isAddressAllowed(principal.key.allowedIps, address)) return denyAddress('key.allowed_ips', address);
  if (principal.expiresAt !== null && principal.expiresAt <= now) {
    const expiry = new Date(principal.expiresAt).toISOString();
    return deny('key.expires', 'expired_key', `Authentication Error - Expired Key. It expired at ${expiry}.`);
  }
  return ALLOWED;
}
