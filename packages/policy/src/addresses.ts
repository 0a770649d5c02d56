import { BUS_CLIENT } from '@toolgate/contracts';
import ipaddr from 'ipaddr.js';
import { LRUCache } from 'lru-cache';
import { isIP } from 'node:net';
import { memoize } from './memoize.ts';

/**
 * IPv4 is stored in its IPv4-mapped IPv6 form, so that either notation of an address matches either notation of a
 * range.
 */
interface Range {
  start: ipaddr.IPv6;
  bits: number;
}

const MAPPED_PREFIX_BITS = 96;
const ENTRY_PATTERN = /^(?<address>[^/]+)(?:\/(?<length>\d{1,3}))?$/;

function parseRange(entry: string): Range | undefined {
  const { address = '', length } = ENTRY_PATTERN.exec(entry)?.groups ?? {};
  // ipaddr.js alone would read `10.1` and octal as addresses, and `::10.1.2.3` as a mapped one.
  if (!isIP(address) || !ipaddr.isValid(address) || /^::\d+\./.test(address)) return undefined;
  const parsed = ipaddr.parse(address);
  const isV4 = parsed instanceof ipaddr.IPv4;
  const bits = length === undefined ? 128 : Number(length) + (isV4 ? MAPPED_PREFIX_BITS : 0);
  return bits > 128 ? undefined : { start: isV4 ? parsed.toIPv4MappedAddress() : parsed, bits };
}

function isIPv4({ start, bits }: Range): boolean {
  return bits >= MAPPED_PREFIX_BITS && start.isIPv4MappedAddress();
}

/** A client's address is matched against several lists on each of its requests. */
const parsedAddresses = new LRUCache<string, Range>({ max: 4_096 });

const parseRanges = memoize((list: readonly string[]) => list.flatMap((entry) => parseRange(entry) ?? []));

/** Whether an entry of `allowed_ips` is an address, a CIDR range or `bus`. */
export function isAddressEntry(entry: string): boolean {
  return entry === BUS_CLIENT.address || parseRange(entry) !== undefined;
}

/** Whether one entry of `list` contains `address`, which may be a CIDR range. Malformed values match nothing. */
export function matchesAddress(list: readonly string[], address: string): boolean {
  if (address === BUS_CLIENT.address) return list.includes(address);
  const cached = parsedAddresses.get(address);
  const inner = cached ?? parseRange(address);
  if (!inner) return false;
  if (!cached) parsedAddresses.set(address, inner);
  return parseRanges(list).some(
    (outer) =>
      outer.bits <= inner.bits && isIPv4(outer) === isIPv4(inner) && inner.start.match(outer.start, outer.bits),
  );
}

/** An unset or empty `allowed_ips` allows every address. */
export function isAddressAllowed(allowedIps: readonly string[] | null | undefined, address: string): boolean {
  return !allowedIps?.length || matchesAddress(allowedIps, address);
}
