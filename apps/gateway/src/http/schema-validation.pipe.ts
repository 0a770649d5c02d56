import { Injectable, type ArgumentMetadata, type PipeTransform } from '@nestjs/common';
import { parseRequest } from '@toolgate/contracts';
import type { z } from 'zod';

/** The global pipe, which parses a parameter with its zod schema, as in `@Body({ schema })`. A missing body is `{}`. */
@Injectable()
export class SchemaValidationPipe implements PipeTransform {
  transform(value: unknown, { schema }: ArgumentMetadata): unknown {
    return schema ? parseRequest(schema as z.ZodType, value ?? {}) : value;
  }
}
