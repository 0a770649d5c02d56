const NON_LATIN = /[\p{L}--\p{sc=Latin}]/gv;
/** One Han or Hangul character counts as three Latin letters. */
const DENSE = /[\p{sc=Han}\p{sc=Hangul}]/gu;
const LATIN = /\p{sc=Latin}/gu;
const OUTSIDE_LATIN_BLOCKS = /[^ -ɏ\s]/;

/** Whether at least half of the letters in `text`, by weight, are in Latin script. */
export function isLatin(text: string): boolean {
  if (!OUTSIDE_LATIN_BLOCKS.test(text)) return true;
  const countMatches = (letters: RegExp): number => text.match(letters)?.length ?? 0;
  return countMatches(LATIN) >= countMatches(NON_LATIN) + 2 * countMatches(DENSE);
}
