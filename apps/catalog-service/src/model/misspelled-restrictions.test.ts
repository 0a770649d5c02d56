import { ServerSettingsSchema } from '@toolgate/contracts/catalog';
import { expect, test } from 'vitest';
import { findMisspellings } from './misspelled-restrictions.ts';

const TOOL_NAMES = ['read_file', 'delete_file', 'delete_all', 'get_user'];
const DELETE_TOOLS = ['delete_file', 'delete_all'];

test.each([
  ['delte_*', DELETE_TOOLS],
  ['Deelte_*', DELETE_TOOLS],
  ['delete_.*', DELETE_TOOLS],
  ['^delete_.+$', DELETE_TOOLS],
  ['files-delte_*', DELETE_TOOLS],
  ['fils-delete_*', DELETE_TOOLS],
  ['^delete_all$', ['delete_all']],
  ['*_flie', ['read_file', 'delete_file']],
  ['delete_*', []],
  ['set_*', []],
  ['files-drop_*', []],
  ['format_*', []],
])('the disallowed_tools entry %s is a misspelling of %j', async (pattern, expected) => {
  const settings = ServerSettingsSchema.parse({ url: 'https://example.test/mcp', disallowed_tools: [pattern] });
  const misspellings = await findMisspellings(settings, { name: 'files', prefix: 'files' }, TOOL_NAMES);
  expect(misspellings.flatMap(({ similarNames }) => similarNames)).toEqual(expected);
});
