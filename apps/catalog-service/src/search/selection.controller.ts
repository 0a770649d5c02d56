import { Controller } from '@nestjs/common';
import { BUS_CLIENT, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import { SelectionOperations } from '@toolgate/contracts/chat';
import { RateLimitService, Handles, type Caller } from '@toolgate/service-runtime';
import { SelectionService } from './selection.service.ts';

const { select } = SelectionOperations;

@Controller()
export class SelectionController {
  constructor(
    private readonly selection: SelectionService,
    private readonly limiter: RateLimitService,
  ) {}

  /** A call from the gateway is part of a model request, which is already rate limited. */
  @Handles(select)
  select(caller: Caller, request: RequestOf<typeof select>): Promise<ResponseOf<typeof select>> {
    const work = (): Promise<ResponseOf<typeof select>> => this.selection.select(caller, request);
    return caller.client === BUS_CLIENT ? this.limiter.run(caller, undefined, work) : work();
  }
}
