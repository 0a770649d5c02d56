// Records what this release stores, so that every later one is tested against it. Run it, after a build, for a release.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runToolgate, startToolgate } from '@toolgate/testkit';
import manifest from '../../../../package.json' with { type: 'json' };
import { startSampleUpstream, storeSample } from './sample.ts';
import { describeStoredFormat, FIXTURES } from './stored-format.ts';

const fixture = join(FIXTURES, manifest.version);
const upstream = await startSampleUpstream();
const gateway = await startToolgate({ mode: 'embedded' });
try {
  await storeSample(gateway, upstream);
  await gateway.members[0].process.stop();
  mkdirSync(fixture, { recursive: true });
  const { code, output } = await runToolgate(
    ['export', join(fixture, 'backup.gz'), '--data-dir', gateway.dataDir],
    gateway.env,
  );
  assert.equal(code, 0, output);
  writeFileSync(join(fixture, 'format.json'), `${JSON.stringify(describeStoredFormat(gateway.dataDir), null, 2)}\n`);
  console.log(`Wrote ${fixture}`);
} finally {
  await gateway.stop();
  await upstream.close();
}
