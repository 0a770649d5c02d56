import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { EncryptionService } from '@toolgate/encryption';
import { LRUCache } from 'lru-cache';
import { SessionStateStore } from './session-state.store.ts';

const ENCRYPTION_PURPOSE = 'mcp-session';
const SESSION_CACHE_SIZE = 50_000;

/**
 * The client capabilities that an input request may require. Only these are stored in the session id, to keep it short.
 */
const INPUT_CAPABILITIES = { elicitation: ['form', 'url'], sampling: ['context', 'tools'], roots: [] };

/** The session of a client older than 2026-07-28. It is encrypted into the session id, so any replica can serve it. */
export interface Session {
  nonce: string;
  keyId: string;
  capabilities: JsonObject;
}

export function pickInputCapabilities(declared: unknown): JsonObject {
  const capabilities: JsonObject = {};
  for (const [name, members] of Object.entries(INPUT_CAPABILITIES)) {
    const capability = isJsonObject(declared) ? declared[name] : undefined;
    if (!isJsonObject(capability)) continue;
    capabilities[name] = Object.fromEntries(
      members.filter((member) => capability[member]).map((member) => [member, {}]),
    );
  }
  return capabilities;
}

@Injectable()
export class McpSessionService {
  private readonly cache = new LRUCache<string, Session>({ max: SESSION_CACHE_SIZE });

  constructor(
    private readonly encryption: EncryptionService,
    private readonly states: SessionStateStore,
  ) {}

  create(keyId: string, declaredCapabilities?: unknown): { id: string; session: Session } {
    const nonce = randomBytes(16).toString('hex');
    const session = { nonce, keyId, capabilities: pickInputCapabilities(declaredCapabilities) };
    return { id: this.encryption.encrypt(ENCRYPTION_PURPOSE, JSON.stringify(session)), session };
  }

  /**
   * Returns undefined for an `id` that cannot be decrypted. LiteLLM also ignores such ids, so clients survive a
   * migration or a secret rotation.
   */
  find(id: unknown, keyId: string): Session | undefined {
    const session = typeof id === 'string' ? (this.cache.get(id) ?? this.decryptSession(id)) : undefined;
    if (!session) return undefined;
    if (session.keyId !== keyId) {
      throw new ToolgateError('forbidden', 'This MCP session belongs to another key. Initialize a new one.');
    }
    if (this.states.get(session.nonce).ended) {
      throw new ToolgateError('not_found', 'This MCP session has ended. Initialize a new one.');
    }
    return session;
  }

  private decryptSession(id: string): Session | undefined {
    const text = this.encryption.decrypt(ENCRYPTION_PURPOSE, id);
    if (text === undefined) return undefined;
    const session = JSON.parse(text) as Session;
    this.cache.set(id, session);
    return session;
  }
}
