import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';

const FORMAT = 'v1';
const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

interface EncryptionKey {
  /** `<format>.<key id>.`, which starts every value encrypted with this key. */
  prefix: string;
  bytes: Buffer;
}

function deriveKey(secret: string): EncryptionKey {
  const derived = Buffer.from(hkdfSync('sha256', secret, 'toolgate', `seal ${FORMAT}`, 38));
  return { prefix: `${FORMAT}.${derived.toString('base64url', 32)}.`, bytes: derived.subarray(0, 32) };
}

/**
 * Encrypts and authenticates text, for storage or for a round trip through a client. Decryption requires the same
 * `purpose`. `current` encrypts, and `previous` secrets still decrypt, which allows key rotation.
 */
export class EncryptionService {
  private readonly current: EncryptionKey;
  private readonly keys: EncryptionKey[];

  constructor(current: string, ...previous: string[]) {
    this.current = deriveKey(current);
    this.keys = [this.current, ...previous.map(deriveKey)];
  }

  encrypt(purpose: string, text: string): string {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(CIPHER, this.current.bytes, iv).setAAD(Buffer.from(purpose));
    const encrypted = [cipher.update(text, 'utf8'), cipher.final()];
    return this.current.prefix + Buffer.concat([iv, cipher.getAuthTag(), ...encrypted]).toString('base64url');
  }

  /** Returns undefined if `ciphertext` was altered, or was encrypted for another `purpose` or with an unknown secret. */
  decrypt(purpose: string, ciphertext: string): string | undefined {
    const key = this.keys.find(({ prefix }) => ciphertext.startsWith(prefix));
    if (!key) return undefined;
    const bytes = Buffer.from(ciphertext.slice(key.prefix.length), 'base64url');
    try {
      const decipher = createDecipheriv(CIPHER, key.bytes, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(purpose)).setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]).toString();
    } catch {
      return undefined;
    }
  }

  /** A value without this prefix was encrypted with a previous secret. Its service encrypts it again at startup. */
  get currentPrefix(): string {
    return this.current.prefix;
  }
}
