import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { KeyOperations } from '@toolgate/contracts/keys';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { ChildKeysService } from './child-keys.service.ts';
import { KeysService } from './keys.service.ts';

type Operations = typeof KeyOperations;

@Controller()
export class KeysController {
  constructor(
    private readonly keys: KeysService,
    private readonly children: ChildKeysService,
  ) {}

  @Handles(KeyOperations.generate)
  generate(caller: Caller, request: RequestOf<Operations['generate']>): Promise<ResponseOf<Operations['generate']>> {
    return this.keys.generate(caller, request);
  }

  @Handles(KeyOperations.child)
  createChild(caller: Caller, request: RequestOf<Operations['child']>): Promise<ResponseOf<Operations['child']>> {
    return this.children.create(caller, request);
  }

  @Handles(KeyOperations.info)
  getInfo(caller: Caller, { key }: RequestOf<Operations['info']>): Promise<ResponseOf<Operations['info']>> {
    return this.keys.getInfo(caller, key);
  }

  @Handles(KeyOperations.list)
  list(caller: Caller, request: RequestOf<Operations['list']>): Promise<ResponseOf<Operations['list']>> {
    return this.keys.list(caller, request);
  }

  @Handles(KeyOperations.update)
  update(caller: Caller, request: RequestOf<Operations['update']>): Promise<ResponseOf<Operations['update']>> {
    return this.keys.update(caller, request);
  }

  @Handles(KeyOperations.regenerate)
  regenerate(
    caller: Caller,
    request: RequestOf<Operations['regenerate']>,
  ): Promise<ResponseOf<Operations['regenerate']>> {
    return this.keys.regenerate(caller, request);
  }

  @Handles(KeyOperations.delete)
  delete(caller: Caller, request: RequestOf<Operations['delete']>): Promise<ResponseOf<Operations['delete']>> {
    return this.keys.delete(caller, request);
  }

  @Handles(KeyOperations.block)
  block(caller: Caller, { key }: RequestOf<Operations['block']>): Promise<ResponseOf<Operations['block']>> {
    return this.keys.block(caller, key);
  }

  @Handles(KeyOperations.unblock)
  unblock(caller: Caller, { key }: RequestOf<Operations['unblock']>): Promise<ResponseOf<Operations['unblock']>> {
    return this.keys.unblock(caller, key);
  }
}
