import type { Measurement } from './load/load.ts';

const format = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

export function formatNumber(value: number): string {
  return format.format(value);
}

/** Prints Markdown, as docs/operations/performance.md holds it. */
export function printTable(title: string, head: string[], rows: string[][]): void {
  const rule = head.map((_, index) => (index === 0 ? '---' : '--:'));
  console.log(`\n### ${title}\n\n${[head, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
}

export function printMeasurements(title: string, measurements: Measurement[]): void {
  const counts = measurements.some(({ countedShare }) => countedShare > 0);
  printTable(
    title,
    ['', 'A second', 'p50 ms', 'p99 ms', 'CPU µs each', ...(counts ? ['With hits'] : [])],
    measurements.map(({ name, perSecond, p50Ms, p99Ms, cpuMicroseconds, countedShare }) => [
      name,
      ...[perSecond, p50Ms, p99Ms].map(formatNumber),
      cpuMicroseconds > 0 ? formatNumber(cpuMicroseconds) : '',
      ...(counts ? [countedShare > 0 ? `${formatNumber(countedShare * 100)}%` : ''] : []),
    ]),
  );
}

export function printTarget(what: string, measured: number, target: { atLeast: number } | { atMost: number }): void {
  const [met, bound] =
    'atLeast' in target
      ? [measured >= target.atLeast, `at least ${target.atLeast}`]
      : [measured <= target.atMost, `at most ${target.atMost}`];
  if (Number.isNaN(measured)) console.log(`\nNot measured: ${what}`);
  else console.log(`\n${met ? 'Met' : 'MISSED'}: ${what}: ${formatNumber(measured)} (${bound})`);
}

/** The best throughput and latency among `peers`. Both are NaN if `peers` is empty, so no target passes. */
export function getBestResult(peers: Measurement[]): Pick<Measurement, 'perSecond' | 'p50Ms'> {
  if (peers.length === 0) return { perSecond: Number.NaN, p50Ms: Number.NaN };
  return {
    perSecond: Math.max(...peers.map(({ perSecond }) => perSecond)),
    p50Ms: Math.min(...peers.map(({ p50Ms }) => p50Ms)),
  };
}

export function findMeasurement(measurements: Measurement[], name: string): Measurement {
  const found = measurements.find((measurement) => measurement.name === name);
  if (!found) throw new Error(`Nothing was measured for ${name}`);
  return found;
}
