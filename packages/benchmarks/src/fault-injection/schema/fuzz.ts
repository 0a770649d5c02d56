import { readFileSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { ROOT, WatchedProcess, type Toolgate } from '@toolgate/testkit';
import { createFinding, type Finding } from '../finding.ts';
import { startTarget } from './target.ts';

// HTTP 502 is expected for A2A requests, because the mock upstream does not implement A2A.
const SETTINGS = `
[checks]
enabled = false
not_a_server_error = { enabled = true, expected-statuses = ["2xx", "3xx", "4xx", "502"] }
response_schema_conformance = { enabled = true }
`;
const OPTIONS =
  '--phases examples,coverage,fuzzing --max-examples 50 --seed 1 --no-shrink --no-color --suppress-health-check all --continue-on-failure';

/** These routes need a mock or a login. If one never returns 2xx, its handler was not exercised. */
const MUST_SUCCEED = [
  'POST /v1/chat/completions',
  'POST /v1/responses',
  'POST /mcp-rest/tools/call',
  'POST /v1/mcp/server/{server_id}/tools',
  'POST /v1/connections/start',
  'POST /v1/connections/finish',
  'POST /sso/start',
  'POST /sso/finish',
  'POST /sso/renew',
];

/** The served document, and the console's sign-in routes, which it leaves out. */
async function fetchOpenApiDocument(gateway: Toolgate): Promise<object> {
  const { body: document } = await gateway.get('/openapi.json');
  const createPostOperation = (...fields: string[]): object => {
    const properties = Object.fromEntries(fields.map((field) => [field, { type: 'string' }]));
    const schema = { type: 'object', properties, required: fields };
    const responses = { default: { description: 'Any' } };
    return { post: { requestBody: { required: true, content: { 'application/json': { schema } } }, responses } };
  };
  const signIn = {
    '/sso/start': createPostOperation(),
    '/sso/finish': createPostOperation('flow', 'query'),
    '/sso/renew': createPostOperation('renewal'),
  };
  return { ...document, paths: { ...signIn, ...document.paths } };
}

/** Has schemathesis send good and bad requests made from the OpenAPI document. */
export async function* fuzzApi(): AsyncGenerator<Finding> {
  if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('This drill needs a network of its own.');
  await using stack = new AsyncDisposableStack();
  const { gateway, known } = await startTarget(stack);
  const repliesFile = join(gateway.directory, 'replies.txt');
  writeFileSync(repliesFile, '');
  writeFileSync(join(gateway.directory, 'schemathesis.toml'), SETTINGS);
  writeFileSync(join(gateway.directory, 'openapi.json'), JSON.stringify(await fetchOpenApiDocument(gateway)));

  const args = ['run', 'openapi.json', '--url', gateway.url];
  const fuzzer = new WatchedProcess('schemathesis', [...args, ...OPTIONS.split(' ')], {
    cwd: gateway.directory,
    env: {
      ...process.env,
      SCHEMATHESIS_HOOKS: join(ROOT, 'packages/benchmarks/src/fault-injection/schema/hooks.py'),
      PYTHONDONTWRITEBYTECODE: '1',
      DRILL_KNOWN: JSON.stringify({ ...known, masterKey: gateway.masterKey }),
      DRILL_REPLIES: repliesFile,
    },
  });
  const code = await fuzzer.exited;
  const faults = gateway.logs.split('\n').filter((line) => line.includes('"level":"error"'));
  if (code !== 0 || faults.length > 0) console.error(fuzzer.output, faults.join('\n'));
  const responses = readFileSync(repliesFile, 'utf8').split('\n').filter(Boolean);
  const succeeded = (route: string): boolean => responses.some((httpResponse) => httpResponse.startsWith(`${route} 2`));
  yield createFinding(
    'schemathesis on /openapi.json',
    `${responses.length} requests; errors logged: ${faults.length}`,
    {
      'schemathesis is installed, and finds no 500 and no reply that breaks its schema': code === 0,
      'no error is logged': faults.length === 0,
      ...Object.fromEntries(MUST_SUCCEED.map((route) => [`${route} succeeds at least once`, succeeded(route)])),
    },
  );
}
