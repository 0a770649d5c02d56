import { writeFileSync } from 'node:fs';
import { createConfigJsonSchema } from './config-schema.ts';

writeFileSync(new URL('../../../config.schema.json', import.meta.url), `${JSON.stringify(createConfigJsonSchema())}\n`);
