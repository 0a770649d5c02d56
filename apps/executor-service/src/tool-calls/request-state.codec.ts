import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError, type RequestOf } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { CallOperations, ResumeOptions, UpstreamRequest } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';
import { EncryptionService } from '@toolgate/encryption';
import type { Caller } from '@toolgate/service-runtime';

/** The request fields that tool calls share with prompt and resource requests. */
export type McpRequestOptions = Omit<RequestOf<typeof CallOperations.relay>, 'method' | 'params'>;

/** The state of a multi-round request between two rounds. */
export interface RoundState {
  awaitsConfirmation?: boolean;
  resume?: ResumeOptions;
}

/**
 * `_meta` keys specific to the client-to-gateway connection. On a shared upstream connection, one caller's
 * `progressToken` could collide with another's.
 */
const PROTOCOL_KEY =
  /^(?:progressToken|io\.modelcontextprotocol\/(?:protocolVersion|clientInfo|clientCapabilities|logLevel))$/;

function omitProtocolKeys(meta: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(meta).filter(([name]) => !PROTOCOL_KEY.test(name)));
}

/** `params` must use the upstream's unprefixed names. */
export function createUpstreamRequest(
  { principal }: Caller,
  options: McpRequestOptions,
  method: string,
  params: JsonObject,
): UpstreamRequest {
  return {
    keyId: principal.id,
    rootId: principal.rootId,
    userId: principal.userId,
    connectionScopeId: principal.connectionScopeId,
    method,
    params: options.meta ? { ...params, _meta: omitProtocolKeys(options.meta) } : params,
    tool: undefined,
    headers: options.headers,
    paramHeaders: undefined,
    capabilities: options.capabilities,
    clientSession: options.clientSession,
    progress: options.progress,
    logLevel: options.logLevel,
    inputResponses: options.inputResponses,
    resume: undefined,
    abandon: options.abandon,
  };
}

/**
 * Encrypts `requestState`, which the client stores. It decrypts only for the same key, server and request, within
 * `question_timeout`.
 */
@Injectable()
export class RequestStateCodec {
  constructor(
    private readonly encryption: EncryptionService,
    private readonly settings: Settings,
  ) {}

  /** Adds the encrypted `requestState`, which the client returns with its retry, to an `input_required` result. */
  encodeState(server: ServerDefinition, request: UpstreamRequest, result: JsonObject, round: RoundState): JsonObject {
    const expiresAt = Date.now() + this.settings.current.toolgate.upstreams.question_timeout * 1_000;
    return {
      ...result,
      requestState: this.encryption.encrypt(
        getEncryptionPurpose(server, request),
        JSON.stringify({ round, expiresAt }),
      ),
    };
  }

  decodeState(server: ServerDefinition, request: UpstreamRequest, requestState: string): RoundState {
    const text = this.encryption.decrypt(getEncryptionPurpose(server, request), requestState);
    const state = text === undefined ? undefined : (JSON.parse(text) as { round: RoundState; expiresAt: number });
    if (state && state.expiresAt > Date.now()) return state.round;
    const reason = state ? 'has expired' : 'was not issued for this key and request, or was altered';
    throw new ToolgateError('invalid_request', `The requestState ${reason}. Start again without it.`, {
      param: 'requestState',
    });
  }
}

function getEncryptionPurpose(server: ServerDefinition, { keyId, method, params }: UpstreamRequest): string {
  return `request state ${hash('sha256', JSON.stringify([keyId, server.id, method, params.name, params.uri, params.arguments]))}`;
}
