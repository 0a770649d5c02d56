import { Module } from '@nestjs/common';
import { ArgumentValidator } from './argument.validator.ts';
import { SchemaValidator } from './schema.validator.ts';

@Module({ providers: [ArgumentValidator, SchemaValidator], exports: [ArgumentValidator] })
export class ValidationModule {}
