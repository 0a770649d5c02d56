import { copyString } from '@toolgate/json';

/**
 * For display-only text. Postgres rejects NUL characters and lone surrogates, so each becomes U+FFFD.
 * The result is a copy, so it does not retain a longer `text` in memory.
 */
export function toStorableText(text: string, maxLength?: number): string {
  return copyString(text.slice(0, maxLength).toWellFormed().replaceAll('\0', '\uFFFD'));
}
