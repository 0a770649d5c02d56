import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { UserOperations } from '@toolgate/contracts/keys';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { UsersService } from './users.service.ts';

type Operations = typeof UserOperations;

@Controller()
export class UsersController {
  constructor(private readonly users: UsersService) {}

  @Handles(UserOperations.create)
  create(caller: Caller, request: RequestOf<Operations['create']>): Promise<ResponseOf<Operations['create']>> {
    return this.users.create(caller, request);
  }

  @Handles(UserOperations.update)
  update(caller: Caller, request: RequestOf<Operations['update']>): Promise<ResponseOf<Operations['update']>> {
    return this.users.update(caller, request);
  }

  @Handles(UserOperations.info)
  getInfo(caller: Caller, { user_id }: RequestOf<Operations['info']>): Promise<ResponseOf<Operations['info']>> {
    return this.users.getInfo(caller, user_id);
  }

  @Handles(UserOperations.list)
  list(_: unknown, request: RequestOf<Operations['list']>): Promise<ResponseOf<Operations['list']>> {
    return this.users.list(request);
  }

  @Handles(UserOperations.delete)
  delete(caller: Caller, { user_ids }: RequestOf<Operations['delete']>): Promise<ResponseOf<Operations['delete']>> {
    return this.users.delete(caller, user_ids);
  }
}
