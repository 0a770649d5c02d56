// Usage, in a built checkout: node infra/docker/assemble-service.js OUTPUT_DIRECTORY APP [EXTRA_PACKAGE...]
// Assembles the files of one service's image: the workspaces that APP depends on, and their production dependencies.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const [outputDirectory, app, ...extraPackages] = process.argv.slice(2);
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));
const writeManifest = (file, manifest) => writeFileSync(join(outputDirectory, file), JSON.stringify(manifest, null, 2));
const copyToOutput = (path) => cpSync(path, join(outputDirectory, path), { recursive: true });
const removeFromOutput = (path) => rmSync(join(outputDirectory, path), { recursive: true });

// `npm ci` validates the lockfile against the manifest of every workspace.
const { name, version, type, workspaces, dependencies } = readJson('package.json');
const manifestFiles = globSync(workspaces.map((pattern) => `${pattern}/package.json`));
for (const path of ['package-lock.json', '.npmrc', 'examples']) copyToOutput(path);
for (const file of manifestFiles) {
  mkdirSync(join(outputDirectory, dirname(file)), { recursive: true });
  // Despite `--omit=dev`, npm would install a development workspace such as testkit, with its dependencies.
  writeManifest(file, { ...readJson(file), devDependencies: undefined });
}

// The root's own dependencies are those of all services together.
const extraDependencies = Object.fromEntries(extraPackages.map((extra) => [extra, dependencies[extra]]));
writeManifest('package.json', { name, version, type, workspaces, dependencies: extraDependencies });

const options = ['--ignore-scripts', '--omit=dev', '--include-workspace-root', '--loglevel=error'];
execFileSync('npm', ['ci', `--workspace=apps/${app}`, ...options], { cwd: outputDirectory, stdio: 'inherit' });

const isInstalled = (packageName) => existsSync(join(outputDirectory, 'node_modules', packageName));
for (const file of manifestFiles) {
  if (isInstalled(readJson(file).name)) copyToOutput(join(dirname(file), 'dist'));
  else removeFromOutput(dirname(file));
}
if (isInstalled('@toolgate/database')) copyToOutput('prisma/migrations');
for (const path of globSync('node_modules/onnxruntime-node/bin/*/{darwin,win32}', { cwd: outputDirectory }))
  removeFromOutput(path);
