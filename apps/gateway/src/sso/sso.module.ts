import { Module } from '@nestjs/common';
import { SsoController } from './sso.controller.ts';

@Module({ controllers: [SsoController] })
export class SsoModule {}
