import { expect, test } from 'vitest';
import { EncryptionService } from './index.ts';

const ciphertext = new EncryptionService('first').encrypt('server', '비밀 token');

test('a value decrypts only unaltered, for its purpose and with its secret', () => {
  const middle = ciphertext.length - 10;
  const altered = ciphertext.slice(0, middle) + (ciphertext[middle] === 'A' ? 'B' : 'A') + ciphertext.slice(middle + 1);
  expect(new EncryptionService('first').decrypt('server', ciphertext)).toBe('비밀 token');
  expect(new EncryptionService('first').decrypt('server', altered)).toBeUndefined();
  expect(new EncryptionService('first').decrypt('server', ciphertext.slice(0, 20))).toBeUndefined();
  expect(new EncryptionService('first').decrypt('session', ciphertext)).toBeUndefined();
  expect(new EncryptionService('second').decrypt('server', ciphertext)).toBeUndefined();
});

test('after a rotation, old values decrypt and lack the current prefix', () => {
  const rotated = new EncryptionService('second', 'first');
  expect(rotated.decrypt('server', ciphertext)).toBe('비밀 token');
  expect(ciphertext.startsWith(rotated.currentPrefix)).toBe(false);
  expect(new EncryptionService('second').decrypt('server', rotated.encrypt('server', 'new'))).toBe('new');
});
