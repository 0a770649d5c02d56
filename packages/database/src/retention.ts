const MAX_RETENTION_DAYS = 36_500;

/** Rows older than the result have expired. The bound keeps it within the range of a Postgres timestamp. */
export function getRetentionCutoff(retentionDays: number): Date {
  const milliseconds = Math.round(Math.min(retentionDays, MAX_RETENTION_DAYS) * 86_400_000);
  return new Date(Temporal.Now.instant().subtract({ milliseconds }).epochMilliseconds);
}
