// Fails if the top-level directories of a workspace's src/ import each other in a cycle. The linter checks files only.
import { globSync, readFileSync } from 'node:fs';
import { posix, sep } from 'node:path';

const RELATIVE_IMPORT = /(?:from |import\()'(\.[^']+)'/g;

/** Returns `apps/gateway/src/mcp` for any file below it, and undefined for a file directly in src/. */
function getFeatureDirectory(file: string): string | undefined {
  return /^.+?\/src\/[^/]+(?=\/)/.exec(file)?.[0];
}

/** Maps each feature directory to those that it imports, each with one importing file. */
function buildImportGraph(): Map<string, Map<string, string>> {
  const graph = new Map<string, Map<string, string>>();
  for (const path of globSync('{apps,packages}/*/src/*/**/*.{ts,tsx}', { exclude: ['**/*.test.*'] })) {
    const file = path.replaceAll(sep, '/');
    const importer = getFeatureDirectory(file)!;
    for (const [, specifier] of readFileSync(file, 'utf8').matchAll(RELATIVE_IMPORT)) {
      const imported = getFeatureDirectory(posix.join(file, '..', specifier!));
      if (imported && imported !== importer) graph.getOrInsert(importer, new Map()).set(imported, file);
    }
  }
  return graph;
}

const graph = buildImportGraph();
const visited = new Set<string>();

function reportCycles(directory: string, ancestors: string[]): void {
  if (ancestors.includes(directory)) {
    const cycle = [...ancestors.slice(ancestors.indexOf(directory)), directory];
    const steps = cycle.slice(1).map((next, index) => `  ${graph.get(cycle[index]!)?.get(next)} imports ${next}`);
    console.error(['Feature directories import each other in a cycle:', ...steps].join('\n'));
    process.exitCode = 1;
  } else if (!visited.has(directory)) {
    visited.add(directory);
    for (const next of graph.get(directory)?.keys() ?? []) reportCycles(next, [...ancestors, directory]);
  }
}

for (const directory of graph.keys()) reportCycles(directory, []);
