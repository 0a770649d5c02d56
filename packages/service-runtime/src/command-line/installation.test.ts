import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findInstallation } from './installation.ts';

test.each(['dist/cli', 'packages/service-runtime/dist/command-line'])('finds the installation from %s', (directory) => {
  const project = mkdtempDisposableSync(join(tmpdir(), 'toolgate-installation-'));
  onTestFinished(() => project.remove());
  const root = join(project.path, 'node_modules/toolgate');
  const manifests = [
    [project.path, { name: 'project', version: '9.0.0' }],
    [root, { name: 'toolgate', version: '1.2.3' }],
    [join(root, 'packages/service-runtime'), { name: '@toolgate/service-runtime' }],
  ];
  for (const [path, manifest] of manifests) {
    mkdirSync(path, { recursive: true });
    writeFileSync(join(path, 'package.json'), JSON.stringify(manifest));
  }
  expect(findInstallation(join(root, directory))).toEqual({ root, version: '1.2.3' });
});
