import { forEachNumber } from './scan.ts';

export type JsonObject = Record<string, unknown>;

/** A number that a double cannot hold. `JSON.stringify` writes its digits back unchanged. */
interface ExactNumber {
  readonly rawJSON: string;
}

// Node 26 has these, which TypeScript's libraries do not describe yet.
const json = JSON as unknown as {
  rawJSON(text: string): ExactNumber;
  isRawJSON(value: unknown): value is ExactNumber;
};

// A number that a double cannot represent matches one of these. V8 scans ten times faster with `repeat` than with `{16}`.
const LARGE_NUMBER_PATTERNS = [new RegExp('[\\d.]'.repeat(16)), /\d[eE][+-]?\d{3}/];
const MAX_DOUBLE_LENGTH = '-0.0000012345678901234567'.length;
/** Starts the placeholder string of a large number. It is random, so a sender cannot forge a placeholder. */
const PLACEHOLDER_PREFIX =
  crypto.getRandomValues(new BigUint64Array(2)).reduce((mark, bits) => mark + bits.toString(36), '') + ':';

function mayContainLargeNumber(text: string): boolean {
  return LARGE_NUMBER_PATTERNS.some((form) => form.test(text));
}

function isChangedByDouble(source: string): boolean {
  return mayContainLargeNumber(source) && (source.length > MAX_DOUBLE_LENGTH || String(Number(source)) !== source);
}

/** Counts the numbers that `parseJson` must keep as text, each of which costs about ten times an ordinary value. */
export function countLargeNumbers(text: string): number {
  let count = 0;
  if (mayContainLargeNumber(text)) {
    forEachNumber(text, (start, end) => (count += Number(isChangedByDouble(text.slice(start, end)))));
  }
  return count;
}

/** Replaces each number that a double would change with a placeholder string, and appends it to `largeNumbers`. */
function replaceLargeNumbers(text: string, largeNumbers: ExactNumber[]): string {
  let replacedText = '';
  let copied = 0;
  forEachNumber(text, (start, end) => {
    const source = text.slice(start, end);
    if (!isChangedByDouble(source)) return;
    replacedText += `${text.slice(copied, start)}"${PLACEHOLDER_PREFIX}${largeNumbers.push(json.rawJSON(source)) - 1}"`;
    copied = end;
  });
  return replacedText + text.slice(copied);
}

function restoreLargeNumbers(value: unknown, largeNumbers: ExactNumber[]): unknown {
  if (typeof value === 'string')
    return value.startsWith(PLACEHOLDER_PREFIX) ? largeNumbers[Number(value.slice(PLACEHOLDER_PREFIX.length))] : value;
  if (Array.isArray(value)) return value.map((item) => restoreLargeNumbers(item, largeNumbers));
  if (isJsonObject(value)) for (const key in value) value[key] = restoreLargeNumbers(value[key], largeNumbers);
  return value;
}

/**
 * `JSON.parse` that keeps every digit of long numbers. Use it for anything that may hold arguments or results. A reviver
 * could do the same, but takes several times as long, and any float at full precision would call for it.
 */
export function parseJson(text: string): unknown {
  if (!mayContainLargeNumber(text)) return JSON.parse(text);
  const largeNumbers: ExactNumber[] = [];
  try {
    const replacedText = replaceLargeNumbers(text, largeNumbers);
    return largeNumbers.length > 0 ? restoreLargeNumbers(JSON.parse(replacedText), largeNumbers) : JSON.parse(text);
  } catch (error) {
    // A syntax error must quote the original text, never a placeholder.
    JSON.parse(text);
    throw error;
  }
}

export function isExactNumber(value: unknown): value is ExactNumber {
  return json.isRawJSON(value);
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isExactNumber(value);
}

function hasExactNumber(value: unknown): boolean {
  return (
    typeof value === 'object' && value !== null && (isExactNumber(value) || Object.values(value).some(hasExactNumber))
  );
}

/** The value with long numbers rounded, for code that inspects it, such as a schema validator. */
export function toPlainNumbers<Value>(value: Value): Value {
  return hasExactNumber(value) ? (JSON.parse(JSON.stringify(value)) as Value) : value;
}
