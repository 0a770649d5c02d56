import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { ToolgateError } from '@toolgate/contracts';
import { StoredResponseOperations } from '@toolgate/contracts/chat';
import { isJsonObject, parseJson, type JsonObject } from '@toolgate/json';
import type { Caller } from '@toolgate/service-runtime';
import { Logger } from '@toolgate/telemetry';

function getOwner({ principal }: Caller): string {
  return principal.owners[0] ?? principal.id;
}

/** Tracks the owners of stored responses. The provider cannot, because all keys share one provider credential. */
@Injectable()
export class StoredResponseService {
  constructor(
    private readonly bus: Bus,
    private readonly logger: Logger,
  ) {}

  /** Replaces `previous_response_id` with the provider's id. Another owner's response is reported as not found. */
  async resolveStoredReferences(caller: Caller, body: JsonObject): Promise<JsonObject> {
    await this.claimConversation(caller, body.conversation);
    const { previous_response_id: id } = body;
    if (id === undefined || id === null) return body;
    const found =
      typeof id === 'string' &&
      (await this.bus.request(StoredResponseOperations.find, { owner: getOwner(caller), id }));
    if (found && found.providerId !== null) return { ...body, previous_response_id: found.providerId };
    const message = 'The previous response was not found. Send the whole conversation as input instead.';
    throw new ToolgateError('invalid_request', message, { param: 'previous_response_id' });
  }

  /**
   * `firstPayload` is a response body or the first event of a stream. A failure is only logged, so the caller still
   * gets the response.
   */
  async recordResponse(caller: Caller, firstPayload: string, knownAs: string | undefined): Promise<void> {
    try {
      const value = parseJson(firstPayload) as JsonObject;
      const { id: providerId } = isJsonObject(value.response) ? value.response : value;
      if (typeof providerId !== 'string') return;
      await this.bus.request(StoredResponseOperations.keep, {
        owner: getOwner(caller),
        id: knownAs ?? providerId,
        providerId,
      });
    } catch (error) {
      // Only the code is logged, because a parse error's message would quote the response.
      const { code } = ToolgateError.from(error);
      this.logger.warn({ code, requestId: caller.requestId }, 'Could not record a response, so it cannot be continued');
    }
  }

  /** A conversation is created at the provider, so it belongs to the first owner that uses it here. */
  private async claimConversation(caller: Caller, conversation: unknown): Promise<void> {
    if (conversation === undefined || conversation === null) return;
    const id = isJsonObject(conversation) ? conversation.id : conversation;
    if (typeof id === 'string') {
      const { isOwner } = await this.bus.request(StoredResponseOperations.claimConversation, {
        owner: getOwner(caller),
        id,
      });
      if (isOwner) return;
    }
    const message = 'conversation must be the id of a conversation that no other user, team or key has used.';
    throw new ToolgateError('invalid_request', message, { param: 'conversation' });
  }
}
