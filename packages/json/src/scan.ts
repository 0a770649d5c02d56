const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const COLON = 0x3a;
// Regular expressions skip text several times faster than a loop. The repeat is bounded to bound the backtracking stack.
const STRING_CONTENT = /(?:[^"\\]+|\\[^]){1,1024}/y;
const STRUCTURAL_CHARACTER = /["[\]{},:]/g;
const QUOTE_OR_NUMBER = /"|[\d-][\d.eE+-]{4}[\d.eE+-]*/g;
const NAME_SEPARATOR = /[ \t\n\r]*:/y;

/** 1 for an opening bracket or brace, -1 for a closing one. */
function getDepthChange(code: number): number {
  return code === 0x5b || code === 0x7b ? 1 : code === 0x5d || code === 0x7d ? -1 : 0;
}

function findStringEnd(text: string, opening: number): number {
  const quote = text.indexOf('"', opening + 1);
  if (quote === -1) return text.length;
  if (text.charCodeAt(quote - 1) !== BACKSLASH) return quote;
  let index = (STRING_CONTENT.lastIndex = opening + 1);
  while (STRING_CONTENT.test(text)) index = STRING_CONTENT.lastIndex;
  return text.charCodeAt(index) === QUOTE ? index : text.length;
}

function isBeforeColon(text: string, index: number): boolean {
  NAME_SEPARATOR.lastIndex = index;
  return NAME_SEPARATOR.test(text);
}

export interface JsonMetrics {
  depth: number;
  /** Values and property names. An empty array or object counts twice. */
  valueCount: number;
  maxNameLength: number;
  /** The number of properties in the largest object. */
  maxPropertyCount: number;
}

/**
 * Measures JSON text without parsing it, and stops once `valueCount` exceeds `maxValues`. `onRootMember` receives the
 * source text of the name and value of each top-level property whose value is a string.
 */
export function measureJson(
  text: string,
  maxValues: number,
  onRootMember?: (name: string, value: string) => void,
): JsonMetrics {
  const metrics = { depth: 0, valueCount: 1, maxNameLength: 0, maxPropertyCount: 0 };
  const propertyCountsByDepth = [0];
  let [depth, stringCount, stringStart, stringEnd, previousCode] = [0, 0, 0, 0, 0];
  STRUCTURAL_CHARACTER.lastIndex = 0;
  // A negative depth or more strings than values is a syntax error, at which the parser stops too.
  while (metrics.valueCount <= maxValues && depth >= 0 && stringCount <= metrics.valueCount) {
    if (!STRUCTURAL_CHARACTER.test(text)) break;
    const index = STRUCTURAL_CHARACTER.lastIndex - 1;
    const code = text.charCodeAt(index);
    if (code === QUOTE) {
      const end = findStringEnd(text, index) + 1;
      if (depth === 1 && previousCode === COLON)
        onRootMember?.(text.slice(stringStart, stringEnd), text.slice(index, end));
      stringCount++;
      stringStart = index;
      stringEnd = STRUCTURAL_CHARACTER.lastIndex = end;
    } else {
      if (code === COLON) {
        metrics.maxNameLength = Math.max(metrics.maxNameLength, stringEnd - stringStart - 2);
        metrics.maxPropertyCount = Math.max(metrics.maxPropertyCount, ++propertyCountsByDepth[depth]!);
      }
      if (getDepthChange(code) > 0) propertyCountsByDepth[depth + 1] = 0;
      if (getDepthChange(code) >= 0) metrics.valueCount++;
      metrics.depth = Math.max(metrics.depth, (depth += getDepthChange(code)));
    }
    previousCode = code;
  }
  return metrics;
}

/** Whether JSON text nests deeper than `limit`. It reads the text, so nothing deep is ever built or recursed into. */
export function exceedsDepth(text: string, limit: number): boolean {
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) index = findStringEnd(text, index);
    else if ((depth += getDepthChange(code)) > limit) return true;
  }
  return false;
}

/** Gives `visit` the start and end of each number of five or more characters that is not in the position of a name. */
export function forEachNumber(text: string, visit: (start: number, end: number) => void): void {
  QUOTE_OR_NUMBER.lastIndex = 0;
  for (let match = QUOTE_OR_NUMBER.exec(text); match; match = QUOTE_OR_NUMBER.exec(text)) {
    const end = QUOTE_OR_NUMBER.lastIndex;
    if (match[0] === '"') QUOTE_OR_NUMBER.lastIndex = findStringEnd(text, match.index) + 1;
    else if (!isBeforeColon(text, end)) visit(match.index, end);
  }
}

/**
 * Splits the text of an array, given without its brackets, into chunks of about `length` characters, without parsing them.
 * Throws a SyntaxError on reaching a bracket that would close the array.
 */
export function* splitArrayText(items: string, length: number): Generator<string> {
  let start = 0;
  while (start <= items.length) {
    const end = findChunkEnd(items, start, length);
    if (end === undefined) throw new SyntaxError('The array ends early');
    yield items.slice(start, end);
    start = end + 1;
  }
}

/** Whether a bracket among the items would close their array. */
export function hasUnmatchedBracket(items: string): boolean {
  return findChunkEnd(items, 0, Infinity) === undefined;
}

/** Undefined at a bracket that would close the array. */
function findChunkEnd(items: string, start: number, length: number): number | undefined {
  for (let index = start, depth = 0; index < items.length; index++) {
    const code = items.charCodeAt(index);
    if (code === QUOTE) index = findStringEnd(items, index);
    else if ((depth += getDepthChange(code)) < 0) return undefined;
    else if (code === COMMA && depth === 0 && index - start >= length) return index;
  }
  return items.length;
}
