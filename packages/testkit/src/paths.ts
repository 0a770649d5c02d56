import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

export const ROOT = resolve(import.meta.dirname, '../../..');

export function createTempDirectory(): string {
  return mkdtempSync(join(tmpdir(), 'toolgate-'));
}
