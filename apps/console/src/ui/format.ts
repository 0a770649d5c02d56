const NONE = '–';
const integerFormat = new Intl.NumberFormat('en');
const compactFormat = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const percentFormat = new Intl.NumberFormat('en', { style: 'percent', maximumFractionDigits: 1 });
const threeDigitFormat = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export function formatCount(count: number): string {
  return (Math.abs(count) < 10_000 ? integerFormat : compactFormat).format(count);
}

export function formatPercent(ratio: number | null): string {
  return ratio === null ? NONE : percentFormat.format(ratio);
}

export function formatDuration(ms: number | null): string {
  if (ms === null) return NONE;
  if (ms > 0 && ms < 0.1) return '<0.1 ms';
  return ms < 1_000
    ? `${threeDigitFormat.format(Number(ms.toFixed(1)))} ms`
    : `${threeDigitFormat.format(ms / 1_000)} s`;
}

export function formatCountWithNoun(count: number, noun: string, pluralNoun = `${noun}s`): string {
  return `${integerFormat.format(count)} ${count === 1 ? noun : pluralNoun}`;
}

export function formatJson(value: unknown): string {
  return JSON.stringify(value, null, 2);
}

/** Returns `alias`, or a prefix of `hash` if the key has no alias. */
export function formatKeyLabel(alias: string | null, hash: string): string {
  if (hash === 'master_key') return 'master key';
  return alias ?? `key ${hash.slice(0, 8)}`;
}
