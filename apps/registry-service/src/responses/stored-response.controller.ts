import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { StoredResponseOperations } from '@toolgate/contracts/chat';
import { Handles } from '@toolgate/service-runtime';
import { StoredResponseRepository } from './stored-response.repository.ts';

const { keep: save, find, claimConversation } = StoredResponseOperations;

@Controller()
export class StoredResponseController {
  constructor(private readonly responses: StoredResponseRepository) {}

  @Handles(save)
  async save(_service: unknown, request: RequestOf<typeof save>): Promise<ResponseOf<typeof save>> {
    await this.responses.save(request, request.providerId);
    return {};
  }

  @Handles(claimConversation)
  async claimConversation(
    _service: unknown,
    request: RequestOf<typeof claimConversation>,
  ): Promise<ResponseOf<typeof claimConversation>> {
    return { isOwner: await this.responses.claimConversation(request) };
  }

  @Handles(find)
  async find(_service: unknown, request: RequestOf<typeof find>): Promise<ResponseOf<typeof find>> {
    return { providerId: await this.responses.findProviderId(request) };
  }
}
