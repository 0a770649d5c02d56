import { computeMean, type Metrics } from './metrics.ts';
import type { EvalSet } from './sets.ts';

export interface Plan {
  /** Ranker names. Confidence and history are measured only for the last one. */
  readonly rankers: readonly string[];
  readonly model: string;
  /** If true, skips the confidence, history and token measurements. */
  readonly quick: boolean;
}

interface Table {
  readonly format: (value: number) => string;
  readonly rows: { readonly set: EvalSet; readonly metrics: Metrics }[];
}

/** Collects figures into Markdown tables with a row for each set. */
export class Report {
  private readonly tables = new Map<string, Table>();
  private readonly onProgress: (line: string) => void;

  constructor(onProgress: (line: string) => void) {
    this.onProgress = onProgress;
  }

  add(title: string, set: EvalSet, shares: Metrics): void {
    this.addRow(`${title} (%)`, set, shares, (share) => (100 * share).toFixed(1));
  }

  addCounts(title: string, set: EvalSet, counts: Metrics): void {
    this.addRow(title, set, counts, (count) => count.toFixed(0));
  }

  toString(): string {
    return Array.from(this.tables, ([title, table]) => `### ${title}\n\n${renderTable(table)}`).join('\n\n');
  }

  private addRow(title: string, set: EvalSet, metrics: Metrics, format: Table['format']): void {
    const rows = this.tables.get(title)?.rows ?? [];
    this.tables.set(title, { format, rows: [...rows, { set, metrics }] });
    this.onProgress(`  ${title}: ${Object.values(metrics).map(format).join(' / ')}`);
  }
}

function renderTable({ format, rows }: Table): string {
  const columns = Object.keys(rows[0]!.metrics);
  const cell = (value: number): string => (Number.isNaN(value) ? '-' : format(value));
  const formatRow = ({ set, metrics }: Table['rows'][number]): string[] => [
    set.name,
    String(set.items.length),
    String(set.queries.length),
    ...columns.map((column) => cell(metrics[column]!)),
  ];
  const tools = rows.filter(({ set }) => set.kind === 'tools');
  const means = columns.map((column) =>
    computeMean(tools.map(({ metrics }) => metrics[column]!).filter(Number.isFinite)),
  );
  const lines = [
    ['set', 'items', 'queries', ...columns],
    ...tools.map(formatRow),
    ...(tools.length > 1 ? [['mean of the tool sets', '', '', ...means.map(cell)]] : []),
    ...rows.filter((row) => !tools.includes(row)).map(formatRow),
  ];
  const widths = lines[0]!.map((_, column) => Math.max(...lines.map((line) => line[column]!.length)));
  lines.splice(
    1,
    0,
    widths.map((width, column) => '-'.repeat(width - 1) + (column === 0 ? '-' : ':')),
  );
  const pad = (text: string, column: number): string =>
    column === 0 ? text.padEnd(widths[0]!) : text.padStart(widths[column]!);
  return lines.map((line) => `| ${line.map(pad).join(' | ')} |`).join('\n');
}
