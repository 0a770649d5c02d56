import { hash } from 'node:crypto';

/** Model APIs take 64 characters, and clients put their own prefix first, such as `mcp__toolgate__`. */
const MAX_LISTED_NAME_LENGTH = 48;
const MAX_PREFIX_LENGTH = 18;
const UNSAFE_CHARACTERS = /[^\w-]/g;

/** JSON escapes lone surrogates, which UTF-8 would all encode as U+FFFD. */
function hashParts(length: number, ...parts: unknown[]): string {
  return hash('sha256', JSON.stringify(parts)).slice(0, length);
}

export function computeToolId(serverId: string, upstreamName: string): string {
  return hashParts(32, serverId, upstreamName);
}

/** LiteLLM's name format. It is unique, and never a virtual tool's name, because `prefix` is unique and has no dash. */
export function getSearchName(prefix: string, upstreamName: string): string {
  return `${prefix}-${upstreamName}`;
}

function isListable(name: string, length: number): boolean {
  return name.length <= length && name.search(UNSAFE_CHARACTERS) === -1;
}

function shortenName(name: string, length: number, suffix: string): string {
  return `${name.replaceAll(UNSAFE_CHARACTERS, '_').slice(0, length - suffix.length - 1)}_${suffix}`;
}

/**
 * Returns the name for `tools/list`. A name that must be shortened or sanitized always gets a hash suffix, so it does
 * not depend on the server's other tools. `isTaken` matters only if an upstream tool has that hashed name.
 */
export function getListedName(prefix: string, upstreamName: string, isTaken: (name: string) => boolean): string {
  const plain = getSearchName(prefix, upstreamName);
  if (isListable(plain, MAX_LISTED_NAME_LENGTH)) return plain;
  const head = isListable(prefix, MAX_PREFIX_LENGTH)
    ? prefix
    : shortenName(prefix, MAX_PREFIX_LENGTH, hashParts(6, prefix));
  for (let attempt = 0; ; attempt++) {
    const tail = shortenName(
      upstreamName,
      MAX_LISTED_NAME_LENGTH - head.length - 1,
      hashParts(6, upstreamName, attempt),
    );
    if (!isTaken(getSearchName(head, tail))) return getSearchName(head, tail);
  }
}
