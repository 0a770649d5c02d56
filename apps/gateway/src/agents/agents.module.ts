import { Module } from '@nestjs/common';
import { A2aController } from './a2a.controller.ts';

@Module({ controllers: [A2aController] })
export class AgentsModule {}
