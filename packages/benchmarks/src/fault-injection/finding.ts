/** One line of the report. */
export interface Finding {
  fault: string;
  observed: string;
  /** The checks that failed. Empty if the scenario passed. */
  failedChecks: string[];
}

/** `checks` maps each expectation to whether it was met. */
export function createFinding(fault: string, observed: string, checks: Record<string, boolean>): Finding {
  return { fault, observed, failedChecks: Object.keys(checks).filter((check) => !checks[check]) };
}

export function formatSeconds(ms: number): string {
  return `${(ms / 1_000).toFixed(1)} s`;
}

/** Such as `3 (503 unavailable: 2, no response: 1)`. */
export function formatCounts(failures: string[]): string {
  const kinds = [...Map.groupBy(failures, (failure) => failure)].map(([kind, { length }]) => `${kind}: ${length}`);
  return failures.length > 0 ? `${failures.length} (${kinds.join(', ')})` : '0';
}
