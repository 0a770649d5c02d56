import { globSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { ROOT } from '@toolgate/testkit';
import { expect, test } from 'vitest';

const readFile = (file) => readFileSync(join(ROOT, file), 'utf8');
const root = JSON.parse(readFile('package.json'));
const workspaces = new Map(
  globSync('{apps,packages}/*/package.json', { cwd: ROOT })
    .map((file) => JSON.parse(readFile(file)))
    .map((manifest) => [manifest.name, manifest]),
);

/** Returns `workspace` and its production dependencies, following those of other workspaces. */
function listDependencies(workspace) {
  const names = new Set([workspace]);
  for (const name of names) for (const next of Object.keys(workspaces.get(name)?.dependencies ?? {})) names.add(next);
  return [...names];
}

function listExampleImports() {
  return globSync('examples/*.js', { cwd: ROOT })
    .flatMap((file) => [...readFile(file).matchAll(/(?:from |import\()'((?:@[^/]+\/)?[^./'][^/']*)/g)])
    .map(([, name]) => name)
    .filter((name) => !isBuiltin(name));
}

test("the root's dependencies are those of the workspaces that the CLI bundles and of the examples", () => {
  const bundled = listDependencies('@toolgate/cli').filter((name) => !workspaces.has(name));
  expect(new Set(Object.keys(root.dependencies))).toEqual(new Set([...bundled, ...listExampleImports()]));
});

test('every manifest requires the same version of a package', () => {
  const requirements = [root, ...workspaces.values()].flatMap(({ dependencies, devDependencies }) =>
    Object.entries({ ...devDependencies, ...dependencies }),
  );
  const versions = new Map(requirements);
  expect(requirements.filter(([name, version]) => versions.get(name) !== version)).toEqual([]);
});

test.each([
  ['@toolgate/service-runtime', '@toolgate/database'],
  ['@toolgate/service-runtime', '@toolgate/embeddings'],
  ['@toolgate/database', '@toolgate/messaging'],
])('%s does not depend on %s', (workspace, dependency) => {
  expect([workspaces.has(workspace), workspaces.has(dependency)]).toEqual([true, true]);
  expect(listDependencies(workspace)).not.toContain(dependency);
});
