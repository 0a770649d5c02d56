import { expect, test } from 'vitest';
import { listUrlSecrets, maskUrl } from './index.ts';

const ORIGIN = 'https://example.com';

test.each([
  '',
  '/my-server/mcp',
  '/aws-knowledge-base-mcp-server/mcp',
  '/a2a/MyAgent',
  '/api/v1beta1/a2a/',
  '/.well-known/agent-card.json',
  '/oauth2/v2.0/token',
  '/@acme/google_drive/2025-06-18/sse',
])('keeps the ordinary path %j', (path) => {
  expect(maskUrl(ORIGIN + path)).toBe(ORIGIN + path);
});

test.each([
  '3f2b8c1e-7a4d-4e9b-b1c2-0d5e6f7a8b9c',
  'ZjNiOGMxZTdhNGQ0ZTli==',
  'a3f9c2d1e8b7',
  'sk-live-abcdef',
  'qwhzkxplvmra',
  'deadbeefcafe',
  'supersecret',
  '123456:ABC-def',
  '84629173',
])('masks %s in every component', (secret) => {
  const url = `https://user:${encodeURIComponent(secret)}@example.com/s/${secret}/mcp?api_key=${secret}&${secret}#${secret}`;
  expect(maskUrl(url)).toBe('https://***@example.com/s/***/mcp?api_key=***&***#***');
  expect(listUrlSecrets(`${ORIGIN}/${secret}/mcp`)).toEqual([secret]);
});

test('masks the segment after one that announces a secret, and text that is not a URL', () => {
  expect(maskUrl(`${ORIGIN}/token/hunter/mcp`)).toBe(`${ORIGIN}/token/***/mcp`);
  expect(maskUrl(`${ORIGIN}/hooks/abcdefghijklmno`)).toBe(`${ORIGIN}/hooks/***`);
  expect(maskUrl('user:password')).toBe('***');
});
