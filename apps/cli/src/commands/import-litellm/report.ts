import type { ImportOutcome } from '@toolgate/contracts/keys';

/** By server name, the tools that a key may use. */
export type KeyAccess = Record<string, string[] | 'all'>;

export interface ReportEntry {
  kind: 'servers' | 'agents' | 'users' | 'teams' | 'keys';
  id: string;
  name?: string | null;
  /** `failed` and `conflict` need the admin's attention. */
  outcome: ImportOutcome | 'skipped' | 'failed';
  /** Why it was skipped or failed, or why a key is imported as blocked. */
  reason?: string;
  before?: KeyAccess;
  after?: KeyAccess;
}

const EXPLANATIONS: Partial<Record<ReportEntry['outcome'], string>> = {
  conflict: 'Toolgate already has one with this id that was not imported, and it was not changed.',
  deleted_here: 'It, or its user or team, was deleted or regenerated in Toolgate, and is not restored.',
};

export function needsAttention({ outcome }: ReportEntry): boolean {
  return outcome === 'failed' || outcome === 'conflict';
}

function formatAccess(access: KeyAccess = {}): string {
  const servers = Object.entries(access).map(([name, tools]) =>
    tools === 'all' ? name : `${name}(${tools.toSorted().join(', ')})`,
  );
  return servers.toSorted().join(', ') || 'nothing';
}

function hasAccessChanged({ before, after }: ReportEntry): boolean {
  return formatAccess(before) !== formatAccess(after);
}

function formatEntry(entry: ReportEntry): string[] {
  const { kind, id, name, outcome, before, after } = entry;
  const label = [kind === 'keys' ? id.slice(0, 12) : id, name && name !== id && `(${name})`].filter(Boolean).join(' ');
  const lines = [`${kind.slice(0, -1)} ${label}: ${outcome.replace('_', ' ')}`];
  const reason = entry.reason ?? EXPLANATIONS[outcome];
  if (reason) lines.push(`  ${reason}`);
  if (before)
    lines.push(
      `  before: ${formatAccess(before)}`,
      `  after:  ${hasAccessChanged(entry) ? formatAccess(after) : 'the same'}`,
    );
  return lines;
}

/** A dry run shows every key. A real one shows only what the admin should look at. */
export function formatReport(entries: ReportEntry[], dryRun: boolean): string {
  const shown = entries.filter(
    (entry) =>
      (dryRun && entry.kind === 'keys') || entry.reason || entry.outcome in EXPLANATIONS || hasAccessChanged(entry),
  );
  const totals = [...Map.groupBy(entries, ({ kind }) => kind)].map(([kind, kindEntries]) => {
    const counts = [...Map.groupBy(kindEntries, ({ outcome }) => outcome)].map(
      ([outcome, { length }]) => `${length} ${outcome.replace('_', ' ')}`,
    );
    return `${kind}: ${counts.join(', ')}`;
  });
  const lines = [
    ...shown.flatMap(formatEntry),
    '',
    ...totals,
    `keys whose access differs: ${entries.filter(hasAccessChanged).length}`,
  ];
  if (dryRun) lines.push('This was a dry run: nothing was changed.');
  // Names come from LiteLLM's users, and must not send control characters to the terminal.
  return lines
    .map((line) => line.replaceAll(/\p{Cc}/gu, '\uFFFD'))
    .join('\n')
    .trimStart();
}
