import { mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createTempDirectory, startToolgate } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';
import { getInheritedEnvironment } from '../src/upstreams/mcp/transports/stdio-environment.ts';
import { createRestCaller, waitUntilListed } from './fixtures/callers.ts';
import {
  connectDirectly,
  getOutcome,
  collectOutcomes,
  connectThroughGateway,
  listToolNames,
} from './fixtures/compare.ts';

const getOfficialServer = (name, ...args) => ({
  command: process.execPath,
  args: [createRequire(import.meta.url).resolve(`@modelcontextprotocol/${name}/dist/index.js`), ...args],
});
const directory = realpathSync(createTempDirectory());
const resolveInDirectory = (...names) => join(directory, ...names);
mkdirSync(resolveInDirectory('open'));
writeFileSync(resolveInDirectory('fixed.png'), 'not quite a picture');
symlinkSync(directory, resolveInDirectory('open', 'way-out'));

const everything = getOfficialServer('server-everything');
const files = getOfficialServer('server-filesystem', directory);
const pathRestricted = {
  ...files,
  isolation: 'shared',
  argument_rules: [{ argument: 'path', under: resolveInDirectory('open') }],
};
const gateway = await startToolgate({
  config: { mcp_servers: { everything: { ...everything, forward_roots: true }, files, fenced: pathRestricted } },
});
afterAll(async () => {
  await gateway.stop();
  rmSync(directory, { recursive: true });
});
await waitUntilListed(gateway, ['everything', 'files', 'fenced']);

test('server-everything gives the same tools, prompts and resources directly and through the gateway', async () => {
  const calls = {
    echo: { message: '안녕 \u0000 🙂' },
    'get-annotated-message': { messageType: 'error', includeImage: true },
    'get-env': {},
    'get-resource-links': { count: 2 },
    'get-resource-reference': { resourceType: 'Text', resourceId: 2 },
    'get-roots-list': {},
    'get-structured-content': { location: 'Chicago' },
    'get-sum': { a: 0.1, b: 0.2 },
    'get-tiny-image': {},
    'gzip-file-as-resource': { name: 'note.gz', data: 'data:text/plain,hello' },
    'simulate-research-query': { topic: 'bees' },
    'toggle-simulated-logging': {},
    'toggle-subscriber-updates': {},
    'trigger-elicitation-request': {},
    'trigger-long-running-operation': { duration: 0.1, steps: 1 },
    'trigger-sampling-request': { prompt: 'hello' },
    'trigger-url-elicitation': { url: 'https://example.com/', elicitationId: 'one' },
  };
  const clients = await Promise.all([
    connectDirectly({ ...everything, env: getInheritedEnvironment() }),
    connectThroughGateway(gateway, 'everything'),
  ]);
  const [expected, actual] = await Promise.all(
    ['', 'everything-'].map(async (prefix, index) => {
      const client = clients[index];
      const tools = await collectOutcomes(client, prefix, calls);
      // The gateway's tests have a PATH of their own.
      const env = Object.keys(JSON.parse(tools['get-env'].content[0].text)).toSorted();
      const ref = { type: 'ref/prompt', name: `${prefix}completable-prompt` };
      return {
        ...tools,
        'get-env': env,
        templates: await getOutcome(client, 'resources/templates/list'),
        made: await getOutcome(client, 'resources/read', { uri: tools['gzip-file-as-resource'].content[0].uri }),
        absent: await getOutcome(client, 'resources/read', { uri: 'demo://absent' }),
        prompt: await getOutcome(client, 'prompts/get', { name: `${prefix}args-prompt`, arguments: { city: 'Oslo' } }),
        completion: await getOutcome(client, 'completion/complete', {
          ref,
          argument: { name: 'department', value: 'E' },
        }),
      };
    }),
  );
  expect(actual).toEqual(expected);
  expect(JSON.stringify(actual)).toMatch(/file:\/\/\/.*Name: Ann.*sampled.*application\/gzip.*Oslo.*Engineering/);
  expect(await listToolNames(clients[0])).toEqual(Object.keys(calls));
  expect(await listToolNames(clients[1])).toEqual(Object.keys(calls).map((name) => `everything-${name}`));
});

test("server-filesystem gives the same results, and a caller's roots do not extend its allowed directories", async () => {
  const [work, note, moved] = [
    resolveInDirectory('work'),
    resolveInDirectory('work', 'a.txt'),
    resolveInDirectory('work', 'b.txt'),
  ];
  const calls = {
    create_directory: { path: work },
    write_file: { path: note, content: 'één\r\ntwee\n' },
    edit_file: { path: note, edits: [{ oldText: 'twee', newText: 'drie' }] },
    read_file: { path: join(directory, '..', 'outside') },
    read_text_file: { path: note, head: 1 },
    read_multiple_files: { paths: [note, moved] },
    get_file_info: { path: resolveInDirectory('fixed.png') },
    read_media_file: { path: resolveInDirectory('fixed.png') },
    move_file: { source: note, destination: moved },
    list_directory: { path: work },
    list_directory_with_sizes: { path: work },
    directory_tree: { path: work },
    search_files: { path: work, pattern: '*.txt' },
    list_allowed_directories: {},
  };
  const plain = await connectDirectly(files, 'legacy', { roots: false });
  const expected = await collectOutcomes(plain, '', calls);
  rmSync(work, { recursive: true });
  expect(await collectOutcomes(await connectThroughGateway(gateway, 'files'), 'files-', calls)).toEqual(expected);
  expect(Object.keys(calls).filter((name) => expected[name].isError)).toEqual(['read_file']);
  expect(await listToolNames(plain)).toEqual(Object.keys(calls).toSorted());
});

test('a path rule resolves symlinks on the host of a stdio server', async () => {
  const { callForText } = await createRestCaller(gateway, 'fenced');
  expect(
    await callForText('fenced-write_file', { path: resolveInDirectory('open', 'new.txt'), content: '' }),
  ).toContain('Successfully');
  expect(
    await callForText('fenced-read_text_file', { path: resolveInDirectory('open', 'way-out', 'fixed.png') }),
  ).toMatch(/^403/);
});
