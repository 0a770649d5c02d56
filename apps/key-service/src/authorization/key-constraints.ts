import type { AccessSettings, Limit, Principal } from '@toolgate/contracts/keys';
import { matchesAddress, createReferenceResolver, restrictsServer, type ServerIdentity } from '@toolgate/policy';
import { listLimits } from './principal.ts';
import { getEarliestExpiry } from '../access-settings/expiry.ts';
import type { Key, LimitField } from '../storage/key.ts';
import { createForbiddenError } from './management-principal.ts';

/** The address, expiry, read-only and rate restrictions of a key. */
export interface KeyConstraints {
  /** An address must match every list. */
  addressLists: string[][];
  expiresAt: number | null;
  readOnly: boolean;
  limits: Limit[];
}

function listAddressLists({ allowed_ips }: AccessSettings): string[][] {
  return allowed_ips?.length ? [allowed_ips] : [];
}

/**
 * A limit keyed by server name applies to every server that has or had that name. Returns `limits` plus one entry for
 * each such server id.
 */
function expandLimitsByServerName(limits: Limit[], servers: readonly ServerIdentity[]): Limit[] {
  return limits.flatMap((limit) => {
    const { server: serverReference } = limit;
    const others = serverReference
      ? servers.filter((server) => server.id !== serverReference.id && restrictsServer(serverReference, server))
      : [];
    return [limit, ...others.map(({ id }) => ({ ...limit, server: { name: id, id } }))];
  });
}

export function getKeyConstraints({ id, access, expires }: Key, servers: readonly ServerIdentity[]): KeyConstraints {
  return {
    addressLists: listAddressLists(access.settings),
    expiresAt: expires?.getTime() ?? null,
    readOnly: access.settings.read_only ?? false,
    limits: expandLimitsByServerName(listLimits('key', id, access), servers),
  };
}

/**
 * The constraints that `caller` imposes on a key in `teamId`. Those of the caller's team are included unless the key is
 * in that team, where they apply already.
 */
export function getCallerConstraints(
  caller: Principal,
  teamId: string | null,
  servers: readonly ServerIdentity[],
): KeyConstraints {
  const team = caller.teamId === teamId ? null : caller.team;
  const limits = caller.limits.filter(({ level }) => level === 'key' || team !== null);
  return {
    addressLists: [caller.key.allowedIps, team?.allowedIps].filter((list) => Array.isArray(list)),
    // Access tokens are short-lived by design, so their expiry does not limit the keys that they create.
    expiresAt: caller.signedIn ? null : caller.expiresAt,
    readOnly: caller.key.readOnly || team?.readOnly === true,
    limits: expandLimitsByServerName(limits, servers),
  };
}

export function getLimitField({ kind, server }: Limit): LimitField {
  if (kind === 'parallel') return 'max_parallel_requests';
  return server ? 'mcp_rpm_limit' : 'rpm_limit';
}

export function isAtLeastAsStrict(limit: Limit, baseline: Limit): boolean {
  const getServerKey = ({ server }: Limit): string | undefined => server?.id ?? server?.name;
  return limit.kind === baseline.kind && getServerKey(limit) === getServerKey(baseline) && limit.max <= baseline.max;
}

/** The fields in which `inner` allows something that `outer` does not. */
export function findExceededFields(inner: KeyConstraints, outer: KeyConstraints): string[] {
  const fields: string[] = outer.limits
    .filter((limit) => !inner.limits.some((own) => isAtLeastAsStrict(own, limit)))
    .map(getLimitField);
  const isWithin = (list: string[]): boolean =>
    inner.addressLists.some((own) => own.every((entry) => matchesAddress(list, entry)));
  if (!outer.addressLists.every(isWithin)) fields.push('allowed_ips');
  if ((inner.expiresAt ?? Infinity) > (outer.expiresAt ?? Infinity)) fields.push('duration');
  if (outer.readOnly && !inner.readOnly) fields.push('read_only');
  return fields;
}

/**
 * CIDR ranges are either disjoint or nested, so the intersection is the entries of each list that the other contains.
 */
function intersectAddresses(a: string[], b: string[]): string[] {
  return [
    ...new Set([...a.filter((entry) => matchesAddress(b, entry)), ...b.filter((entry) => matchesAddress(a, entry))]),
  ];
}

/** Returns `key` with each setting that exceeds `constraints` reduced to the allowed value. */
export function clampToConstraints(key: Key, constraints: KeyConstraints): Key {
  const settings = { ...key.access.settings };
  const bindings = [...key.access.serverBindings];
  const addressLists = [...listAddressLists(settings), ...constraints.addressLists];
  if (addressLists.length > 0) settings.allowed_ips = addressLists.reduce(intersectAddresses);
  if (addressLists.length > 0 && settings.allowed_ips?.length === 0) {
    throw createForbiddenError("allowed_ips must lie within the calling key's own addresses.", 'allowed_ips');
  }
  if (constraints.readOnly) settings.read_only = true;

  const resolveReference = createReferenceResolver(key.access);
  const byServer = new Map(Object.entries(settings.mcp_rpm_limit ?? {}));
  for (const limit of constraints.limits) {
    const { server, max } = limit;
    const field = getLimitField(limit);
    if (field !== 'mcp_rpm_limit') settings[field] = Math.min(max, settings[field] ?? max);
    if (!server) continue;
    // The caller's name for a server may be bound to another server on this key. The id is unambiguous.
    const name = resolveReference(server.name).id === server.id ? server.name : (server.id ?? server.name);
    byServer.set(name, Math.min(max, byServer.get(name) ?? max));
    if (server.id !== null && resolveReference(name).id === null) bindings.push({ name, id: server.id });
  }
  if (byServer.size > 0) settings.mcp_rpm_limit = Object.fromEntries(byServer);
  return {
    ...key,
    access: { settings, serverBindings: bindings },
    expires: getEarliestExpiry(key.expires, constraints.expiresAt),
  };
}
