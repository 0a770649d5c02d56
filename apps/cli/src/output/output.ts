import { styleText } from 'node:util';
import { stripControlCharacters } from '@toolgate/service-runtime/command-line';
import Table from 'cli-table3';
import yoctoSpinner from 'yocto-spinner';

type Cell = string | number | null | undefined;

const MAX_CELL_WIDTH = 80;
const MIN_DESCRIPTION_WIDTH = 20;
const COLUMN_GAP = 2;
const HORIZONTAL_BORDERS = [
  'top',
  'top-mid',
  'top-left',
  'top-right',
  'bottom',
  'bottom-mid',
  'bottom-left',
  'bottom-right',
];
const OTHER_BORDERS = ['left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid', 'middle'];
const NO_BORDERS = Object.fromEntries([...HORIZONTAL_BORDERS, ...OTHER_BORDERS].map((part) => [part, '']));

function formatCell(value: Cell, width = MAX_CELL_WIDTH): string {
  const text = stripControlCharacters(String(value ?? '')).replaceAll(/\s+/g, ' ');
  return text.length > width ? `${text.slice(0, width - 1)}…` : text;
}

export function formatTable<Row>(
  rows: Row[],
  columns: Record<string, (row: Row) => Cell>,
  emptyMessage: string,
): string {
  if (rows.length === 0) return emptyMessage;
  const head = Object.keys(columns).map((title) => styleText('bold', title.toUpperCase()));
  const table = new Table({
    head,
    chars: NO_BORDERS,
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': COLUMN_GAP },
  });
  const { description: _description, ...fixedColumns } = columns;
  const fixedWidth = Object.entries(fixedColumns)
    .map(([title, getCell]) =>
      rows.reduce((maxWidth, row) => Math.max(maxWidth, formatCell(getCell(row)).length), title.length),
    )
    .reduce((sum, width) => sum + width + COLUMN_GAP, 0);
  // Only the description is truncated to fit the terminal, because users copy the other cells.
  const descriptionWidth = process.stdout.isTTY
    ? Math.max(MIN_DESCRIPTION_WIDTH, process.stdout.columns - fixedWidth)
    : undefined;
  for (const row of rows) {
    table.push(
      Object.entries(columns).map(([title, getCell]) =>
        formatCell(getCell(row), title in fixedColumns ? undefined : descriptionWidth),
      ),
    );
  }
  return table.toString().replaceAll(/ +$/gm, '');
}

/** Shows a spinner with `text` until `work` settles, if stderr is a terminal. */
export async function withProgress<Result>(text: string, work: Promise<Result>): Promise<Result> {
  const spinner = process.stderr.isTTY ? yoctoSpinner({ text }).start() : undefined;
  return work.finally(() => spinner?.stop());
}

export function formatExamples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}
