import { EMAIL_PATTERN, PATH_PATTERN, URL_PATTERN } from '../query/rewrite.ts';

const PATTERNS = {
  quoted: /(?<!\w)(?:"[^"\n]{1,2000}"|'[^'\n]{1,2000}'|`[^`\n]{1,2000}`|“[^“”\n]{1,2000}”|‘[^‘’\n]{1,2000}’)(?!\w)/,
  uri: URL_PATTERN,
  email: EMAIL_PATTERN,
  uuid: /\b[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}\b/,
  'date-time': /\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)/,
  date: /\b\d{4}-\d\d-\d\d\b/,
  ipv4: /(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\w)/,
  path: PATH_PATTERN,
  number: /(?<![\w.:/-]|\d,)-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?!\w|[.,:/-]\d)/,
};
export type LiteralKind = keyof typeof PATTERNS;

const KINDS = Object.keys(PATTERNS) as LiteralKind[];
const LITERAL = new RegExp(KINDS.map((kind) => `(${PATTERNS[kind].source})`).join('|'), 'g');
const LITERAL_PREFILTER = /[\d"'`“‘@/\\]/;
const MAX_LITERALS = 32;

/** A literal value in a query, such as a number, URL or quoted string. */
export interface Literal {
  readonly kind: LiteralKind;
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

export function findLiterals(query: string): Literal[] {
  if (!LITERAL_PREFILTER.test(query)) return [];
  return Array.from(query.matchAll(LITERAL).take(MAX_LITERALS), (match) => {
    const kind = KINDS.find((_, index) => match[index + 1] !== undefined)!;
    const span = { start: match.index, end: match.index + match[0].length };
    if (kind !== 'quoted') return { kind, text: match[0], ...span };
    const text = match[0].slice(1, -1);
    const [inner] = findLiterals(text);
    return { kind: inner?.text === text && inner.kind !== 'number' ? inner.kind : kind, text, ...span };
  });
}
