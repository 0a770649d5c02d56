import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { ModelOperations } from '@toolgate/contracts/chat';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { ModelsService } from './models.service.ts';

const { relay, list } = ModelOperations;

@Controller()
export class ModelsController {
  constructor(private readonly models: ModelsService) {}

  @Handles(relay)
  relay(caller: Caller, request: RequestOf<typeof relay>): Promise<ResponseOf<typeof relay>> {
    return this.models.relay(caller, request);
  }

  @Handles(list)
  list(caller: Caller): ResponseOf<typeof list> {
    const names = this.models.listModelNames(caller);
    return { object: 'list', data: names.map((id) => ({ id, object: 'model', created: 0, owned_by: 'toolgate' })) };
  }
}
