export interface Finding {
  /** What was checked, such as `database` or `server github`. */
  check: string;
  status: 'ok' | 'warning' | 'problem';
  message: string;
  /** The suggested fix. Its name is part of the `--json` output. */
  mend?: string;
}
