import { ToolgateError } from '@toolgate/contracts';
import { isKeyReference, toKeyHash } from '../storage/key-secret.ts';
import type { Key } from '../storage/key.ts';
import type { Repositories } from '../storage/transaction.manager.ts';

export function createKeyNotFoundError(): ToolgateError {
  return new ToolgateError('not_found', 'Key not found.', { param: 'key' });
}

export async function requireKey({ keys }: Repositories, reference: string): Promise<Key> {
  if (!isKeyReference(reference)) {
    throw new ToolgateError('invalid_request', 'Invalid key format. Send the key or its hash.', { param: 'key' });
  }
  const key = await keys.find({ token: toKeyHash(reference) });
  if (key) return key;
  throw createKeyNotFoundError();
}
