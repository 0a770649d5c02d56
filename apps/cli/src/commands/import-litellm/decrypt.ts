import { hash, hkdfSync } from 'node:crypto';
import { gcm } from '@noble/ciphers/aes.js';
import { xsalsa20poly1305 } from '@noble/ciphers/salsa.js';

const GCM_VALUE = /^v(?<version>[23]):gcm:(?<data>.*)$/s;

function decryptBytes(value: string, saltKey: string): Uint8Array {
  const { version, data = value } = GCM_VALUE.exec(value)?.groups ?? {};
  const bytes = Buffer.from(data, 'base64url');
  const key =
    version === '3'
      ? new Uint8Array(hkdfSync('sha256', saltKey, '', 'litellm-at-rest-v3', 32))
      : hash('sha256', saltKey, 'buffer');
  const cipher = version ? gcm : xsalsa20poly1305;
  return cipher(key, bytes.subarray(0, cipher.nonceLength)).decrypt(bytes.subarray(cipher.nonceLength));
}

/** Decrypts a value in any of LiteLLM's three formats: a NaCl secretbox, `v2:gcm:` or `v3:gcm:`. */
export function decrypt(value: string, saltKey: string): string {
  try {
    return value && new TextDecoder().decode(decryptBytes(value, saltKey));
  } catch {
    throw new Error(
      "its credentials cannot be decrypted. Set LITELLM_SALT_KEY to LiteLLM's salt key, or else its master key.",
    );
  }
}

/** Newer releases encrypt a map of headers as one string. */
export function decryptMap(
  stored: string | Record<string, string> | null | undefined,
  saltKey: string,
): Record<string, string> {
  return typeof stored === 'string'
    ? (JSON.parse(decrypt(stored, saltKey) || '{}') as Record<string, string>)
    : (stored ?? {});
}
