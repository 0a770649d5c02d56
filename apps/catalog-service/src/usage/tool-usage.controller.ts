import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { SearchOperations as Search, UsageOperations as Usage } from '@toolgate/contracts/catalog';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { CallObserver } from './call.observer.ts';
import { FeedbackService } from './feedback.service.ts';

@Controller()
export class ToolUsageController {
  constructor(
    private readonly observer: CallObserver,
    private readonly feedback: FeedbackService,
  ) {}

  @Handles(Usage.record)
  record(_sender: unknown, { calls }: RequestOf<typeof Usage.record>): ResponseOf<typeof Usage.record> {
    this.observer.observe(calls);
    return {};
  }

  @Handles(Search.settings)
  getSettings(): Promise<ResponseOf<typeof Search.settings>> {
    return this.feedback.read();
  }

  @Handles(Search.configure)
  configure(caller: Caller, changes: RequestOf<typeof Search.configure>): Promise<ResponseOf<typeof Search.configure>> {
    return this.feedback.configure(caller, changes);
  }

  @Handles(Search.reset)
  async reset(caller: Caller): Promise<ResponseOf<typeof Search.reset>> {
    await this.feedback.reset(caller);
    return {};
  }
}
