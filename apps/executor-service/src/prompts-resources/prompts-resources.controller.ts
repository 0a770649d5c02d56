import { Controller } from '@nestjs/common';
import type { RequestOf } from '@toolgate/contracts';
import { CallOperations } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { PromptsResourcesService } from './prompts-resources.service.ts';

@Controller()
export class PromptsResourcesController {
  constructor(private readonly service: PromptsResourcesService) {}

  @Handles(CallOperations.relay)
  relay(caller: Caller, request: RequestOf<typeof CallOperations.relay>): Promise<JsonObject> {
    return this.service.relay(caller, request);
  }
}
