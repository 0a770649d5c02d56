// An embedded install generates its master key and secret. They are exported to a separate file, so that the
// credentials in a backup cannot be decrypted with the backup alone.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';

const FILES = { LITELLM_MASTER_KEY: 'master-key', TOOLGATE_SECRET: 'secret' };
const OWNER_ONLY = { mode: 0o600, flush: true };

export type GeneratedSecrets = Record<string, string | undefined>;

export function readDataDirectorySecrets(dataDir: string): GeneratedSecrets {
  const present = Object.entries(FILES).filter(([, file]) => existsSync(join(dataDir, file)));
  return Object.fromEntries(present.map(([name, file]) => [name, readFileSync(join(dataDir, file), 'utf8').trim()]));
}

export function writeDataDirectorySecrets(dataDir: string, secrets: GeneratedSecrets): void {
  for (const [name, file] of Object.entries(FILES)) {
    if (secrets[name]) writeFileSync(join(dataDir, file), `${secrets[name]}\n`, OWNER_ONLY);
  }
}

export function readSecretsFile(backup: string): GeneratedSecrets {
  return existsSync(`${backup}.secrets`) ? parseEnv(readFileSync(`${backup}.secrets`, 'utf8')) : {};
}

export function writeSecretsFile(backup: string, secrets: GeneratedSecrets): string {
  const lines = Object.entries(secrets).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(`${backup}.secrets`, lines.join(''), OWNER_ONLY);
  return `${backup}.secrets`;
}
