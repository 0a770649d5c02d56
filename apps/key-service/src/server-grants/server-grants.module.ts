import { Module } from '@nestjs/common';
import { ServerGrantsController } from './server-grants.controller.ts';
import { ServerGrantsService } from './server-grants.service.ts';

@Module({
  controllers: [ServerGrantsController],
  providers: [ServerGrantsService],
})
export class ServerGrantsModule {}
