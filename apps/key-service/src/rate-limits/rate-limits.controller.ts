import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { LimitOperations } from '@toolgate/contracts/keys';
import { Handles } from '@toolgate/service-runtime';
import { RateLimitsService } from './rate-limits.service.ts';

type Operations = typeof LimitOperations;

@Controller()
export class RateLimitsController {
  constructor(private readonly limits: RateLimitsService) {}

  @Handles(LimitOperations.acquire)
  async acquire(
    _: unknown,
    { lease, limits }: RequestOf<Operations['acquire']>,
  ): Promise<ResponseOf<Operations['acquire']>> {
    await this.limits.acquire(lease, limits);
    return {};
  }

  @Handles(LimitOperations.check)
  async check(_: unknown, { limits }: RequestOf<Operations['check']>): Promise<ResponseOf<Operations['check']>> {
    await this.limits.check(limits);
    return {};
  }

  @Handles(LimitOperations.renew)
  async renew(
    _: unknown,
    { lease, limitSubjects }: RequestOf<Operations['renew']>,
  ): Promise<ResponseOf<Operations['renew']>> {
    await this.limits.renew(lease, limitSubjects);
    return {};
  }

  @Handles(LimitOperations.release)
  async release(
    _: unknown,
    { lease, limitSubjects }: RequestOf<Operations['release']>,
  ): Promise<ResponseOf<Operations['release']>> {
    await this.limits.release(lease, limitSubjects);
    return {};
  }
}
