import { hash, randomBytes } from 'node:crypto';
import { ToolgateError } from '@toolgate/contracts';

const HASH = /^[0-9a-f]{64}$/;
const CUSTOM_SECRET = /^sk-[\x21-\x7e]{13,500}$/;

export const SECRET_PREFIX = 'sk-';

/** Identifies the master key in responses and logs. An operator chooses that key, so its hash could be brute-forced. */
export const MASTER_TOKEN = 'master_key';

export function generateSecret(): string {
  return SECRET_PREFIX + randomBytes(16).toString('base64url');
}

/** LiteLLM returns 400 for a malformed custom secret, not the 422 of a schema error. */
export function assertSecretFormat(customSecret: string | null | undefined, param: string): void {
  if (typeof customSecret !== 'string' || CUSTOM_SECRET.test(customSecret)) return;
  const message = `${param}: Invalid key format. Expected sk- and 13 to 500 more printable characters.`;
  throw new ToolgateError('invalid_request', message, { param });
}

/** LiteLLM's hash, so that imported keys keep working. */
export function hashSecret(secret: string): string {
  return hash('sha256', secret);
}

export function abbreviateSecret(secret: string): string {
  return `${SECRET_PREFIX}...${secret.slice(-4)}`;
}

/** Management routes identify a key by its secret or its hash. Authentication never accepts the hash. */
export function toKeyHash(secretOrHash: string): string {
  return HASH.test(secretOrHash) || secretOrHash === MASTER_TOKEN ? secretOrHash : hashSecret(secretOrHash);
}

export function isKeyReference(text: string): boolean {
  return text.startsWith(SECRET_PREFIX) || HASH.test(text);
}
