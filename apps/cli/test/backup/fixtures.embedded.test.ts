import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runToolgate, startToolgate } from '@toolgate/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { assertSample, startSampleUpstream } from './sample.ts';
import { describeStoredFormat, FIXTURES } from './stored-format.ts';

test.each(readdirSync(FIXTURES))('what Toolgate %s stored still opens', async (release) => {
  const upstream = await startSampleUpstream();
  const gateway = await startToolgate();
  onTestFinished(() => Promise.all([gateway.stop(), upstream.close()]));
  // A changed migration or another major version of Postgres would lock that release's users out of their data.
  const format = JSON.parse(readFileSync(join(FIXTURES, release, 'format.json'), 'utf8'));
  expect(describeStoredFormat(gateway.dataDir)).toMatchObject(format);

  await gateway.members[0].process.stop();
  rmSync(gateway.dataDir, { recursive: true });
  const imported = await runToolgate(
    ['import', join(FIXTURES, release, 'backup.gz'), '--data-dir', gateway.dataDir],
    gateway.env,
  );
  expect(imported.output).toMatch(/^Imported \d+ rows/);
  await gateway.restart();
  await assertSample(gateway, upstream);
});
