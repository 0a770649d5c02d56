import { ServerSettingsSchema } from '@toolgate/contracts/catalog';
import { describe, expect, test } from 'vitest';
import { redactSettings, restoreRedacted } from './redaction.ts';

describe('redaction', () => {
  const stored = ServerSettingsSchema.parse({
    url: 'https://user:MARKER@example.test/api/s/MARKER1/mcp?key=MARKER&MARKER#MARKER',
    command: 'KEY=MARKER run --token MARKER',
    args: ['-y', '--token=MARKER', '-pMARKER', 'MARKER'],
    env: { KEY: 'MARKER' },
    client_secret: 'MARKER',
  });

  test('masks every secret, and restores each one that is echoed', () => {
    const shown = redactSettings(stored);
    expect(JSON.stringify(shown)).not.toContain('MARKER');
    expect(shown.args).toEqual(['-y', '--token=***', '***', '***']);
    expect(restoreRedacted(shown, stored)).toEqual({ settings: stored, unmatched: [] });
  });

  test('does not restore secrets whose index or name changed', () => {
    const shown = redactSettings(stored);
    const sent = { ...shown, args: shown.args.slice(1), env: { OTHER: '***' } };
    expect(restoreRedacted(sent, stored).unmatched).toEqual(['args', 'env']);
  });
});
