import { writeFileSync } from 'node:fs';
import { createBusReference } from './bus-reference.ts';

writeFileSync(new URL('../../../docs/reference/bus-subjects.md', import.meta.url), createBusReference());
