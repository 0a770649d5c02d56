/** Escapes `text` for Prisma's `contains` and `startsWith`, which insert it into a LIKE pattern unescaped. */
export function escapeLike(text: string): string {
  return text.replaceAll(/[\\%_]/g, '\\$&');
}
