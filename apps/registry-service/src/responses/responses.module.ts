import { Module } from '@nestjs/common';
import { StoredResponseController } from './stored-response.controller.ts';
import { StoredResponseRepository } from './stored-response.repository.ts';

@Module({
  controllers: [StoredResponseController],
  providers: [StoredResponseRepository],
  exports: [StoredResponseRepository],
})
export class StoredResponsesModule {}
