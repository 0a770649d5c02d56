import { ProtocolErrorCode, type ProtocolError } from '@modelcontextprotocol/client';
import type { UpstreamRequest } from '@toolgate/contracts/executor';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { LRUCache } from 'lru-cache';

const MAX_TRACKED_ELICITATIONS = 256;
const MAX_ID_LENGTH = 1_024;

/**
 * Maps a legacy server's URL elicitation ids to client sessions, because the completion notification may arrive after
 * the call has ended.
 */
export class UrlElicitationTracker {
  /** Created lazily, because most connections never need it. */
  private sessionsById: LRUCache<string, string> | undefined;

  track({ clientSession }: UpstreamRequest, elicitation: unknown): void {
    const id = isJsonObject(elicitation) ? elicitation.elicitationId : undefined;
    if (clientSession === undefined || typeof id !== 'string' || id.length > MAX_ID_LENGTH) return;
    (this.sessionsById ??= new LRUCache({ max: MAX_TRACKED_ELICITATIONS })).set(id, clientSession);
  }

  /** Tracks the elicitations in a `UrlElicitationRequired` error. */
  trackError(request: UpstreamRequest, { code, data }: ProtocolError): void {
    if (code !== Number(ProtocolErrorCode.UrlElicitationRequired) || !isJsonObject(data)) return;
    for (const elicitation of [data.elicitations].flat()) this.track(request, elicitation);
  }

  /** Returns the client session to notify, and stops tracking `elicitationId`. */
  complete({ elicitationId }: JsonObject): string | undefined {
    const clientSession = this.sessionsById?.get(String(elicitationId));
    this.sessionsById?.delete(String(elicitationId));
    return clientSession;
  }
}
