// Compiles the workspace in the current directory into its dist/. Its dependencies stay external.
import { globSync, readFileSync } from 'node:fs';
import { bundle } from './bundle.ts';

const { exports = {} } = JSON.parse(readFileSync('package.json', 'utf8')) as {
  exports?: Record<string, { types: string }>;
};
const entryFiles = [...Object.values(exports).map(({ types }) => types), ...globSync('src/main.ts')];

await bundle({
  entries: Object.fromEntries(entryFiles.map((file) => [file.replace(/^.*?src[\\/]|\.ts$/g, ''), file])),
  outputDirectory: 'dist',
  inlineWorkspaces: false,
});
