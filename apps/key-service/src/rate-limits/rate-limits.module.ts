import { Module } from '@nestjs/common';
import { CountersRepository } from './counters.repository.ts';
import { RateLimitsController } from './rate-limits.controller.ts';
import { RateLimitsService } from './rate-limits.service.ts';

@Module({
  controllers: [RateLimitsController],
  providers: [CountersRepository, RateLimitsService],
  exports: [CountersRepository],
})
export class RateLimitsModule {}
