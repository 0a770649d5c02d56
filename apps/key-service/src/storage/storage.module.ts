import { Module } from '@nestjs/common';
import { TransactionManager } from './transaction.manager.ts';

@Module({
  providers: [TransactionManager],
  exports: [TransactionManager],
})
export class KeyStorageModule {}
