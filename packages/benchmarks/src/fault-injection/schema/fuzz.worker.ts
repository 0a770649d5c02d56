// The schema drill's own process, which ../main.ts starts in a network that holds nothing else.
import { reportFindings } from '../report.ts';
import { fuzzApi } from './fuzz.ts';

await reportFindings('schema', fuzzApi());
process.exit();
