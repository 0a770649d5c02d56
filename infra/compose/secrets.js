// Generates the secrets of a Compose install on its first start. With --show, prints the master key.
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';

const [directory, option] = process.argv.slice(2);

// NATS reads a variable as config text, in which a leading digit would start a number.
const generateSecret = (prefix) => prefix + randomBytes(32).toString('hex');

/** Reads the file `name`, after writing `content` to it if it does not exist. */
function getOrCreateFile(name, content) {
  const file = join(directory, name);
  if (!existsSync(file)) {
    writeFileSync(`${file}.new`, content, { mode: 0o600, flush: true });
    renameSync(`${file}.new`, file);
  }
  return readFileSync(file, 'utf8');
}

function getOrCreateEnvFile(name, variables) {
  const lines = Object.entries(variables).map(([variable, value]) => `${variable}=${value}\n`);
  return parseEnv(getOrCreateFile(name, lines.join('')));
}

const databasePassword = getOrCreateFile('database/password', generateSecret('p'));
getOrCreateEnvFile('database/toolgate.env', {
  DATABASE_URL: `postgresql://toolgate:${databasePassword}@postgres:5432/toolgate`,
});
const { NATS_PASSWORD } = getOrCreateEnvFile('shared/nats.env', { NATS_PASSWORD: generateSecret('n') });
const { LITELLM_MASTER_KEY } = getOrCreateEnvFile('shared/toolgate.env', {
  LITELLM_MASTER_KEY: generateSecret('sk-'),
  TOOLGATE_SECRET: generateSecret('s'),
  NATS_URL: `nats://toolgate:${NATS_PASSWORD}@nats:4222`,
});

if (option === '--show') console.log(process.env.LITELLM_MASTER_KEY ?? LITELLM_MASTER_KEY);
