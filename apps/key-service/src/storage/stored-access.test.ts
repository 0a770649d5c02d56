import { expect, test } from 'vitest';
import { parseAccess, parseDelegation, parseLineage, serializeAccess } from './stored-access.ts';

test('stored access is serialized unchanged, including values that a request may no longer send', () => {
  const globs = Array.from({ length: 5_000 }, (_, index) => `tool_${index}_*`);
  const object_permission = { blocked_tools: ['drop'], skills: null, mcp_tool_permissions: { db: globs } };
  const json = JSON.stringify({
    settings: { rpm_limit: 0, object_permission, allowed_ips: ['bus'] },
    ties: [
      { name: 'db', id: 'id-db', since: 1 },
      { name: 'deleted', id: null },
    ],
  });
  expect(serializeAccess(parseAccess(json, 'key k1'))).toBe(json);
});

test.each([
  [parseAccess, '{"settings":{"object_permission":{"mcp_servers":"db"}},"ties":[]}', 'mcp_servers'],
  [parseAccess, '{"settings":{"rpm_limit":"5"},"ties":[]}', 'rpm_limit'],
  [parseAccess, '{"settings":{}}', 'ties'],
  [parseDelegation, '{"names":[],"tools":[],"agents":[]}', 'skills'],
  [parseLineage, '{"rootId":"r","sources":[{"kind":"key","id":"r","limits":[]}]}', 'exemptFields'],
])('malformed column %# is rejected with its row and field', (parse, json, field) => {
  expect(() => parse(json, 'row-1')).toThrow(new RegExp(`row-1 is invalid.*${field}`, 's'));
});
