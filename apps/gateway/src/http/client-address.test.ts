import { ConfigSchema } from '@toolgate/config';
import { expect, test } from 'vitest';
import { identifyClient } from './client-address.ts';

const trustedProxySettings = { mcp_trusted_proxy_ranges: ['192.168.0.0/24'] };

test.each([
  ['a mapped private peer', '::ffff:10.1.2.3', undefined, {}, '::ffff:10.1.2.3', true],
  ['a public peer', '203.0.113.9', undefined, {}, '203.0.113.9', false],
  ['a trusted proxy', '192.168.0.1', '10.0.0.5, 203.0.113.9', trustedProxySettings, '203.0.113.9', false],
  ['two trusted proxies', '192.168.0.1', '203.0.113.9, 10.0.0.5, 192.168.0.2', trustedProxySettings, '10.0.0.5', true],
  ['an untrusted proxy', '10.0.0.1', '10.0.0.5, 203.0.113.9', trustedProxySettings, '10.0.0.1', false],
  [
    'forwarding off',
    '192.168.0.1',
    '10.0.0.5',
    { ...trustedProxySettings, use_x_forwarded_for: false },
    '192.168.0.1',
    false,
  ],
  [
    'a hop count',
    '192.168.0.1',
    '10.0.0.5, 203.0.113.9, 198.51.100.1',
    { ...trustedProxySettings, mcp_xff_num_trusted_hops: 2 },
    '203.0.113.9',
    false,
  ],
  [
    'too few hops',
    '192.168.0.1',
    '10.0.0.5',
    { ...trustedProxySettings, mcp_xff_num_trusted_hops: 2 },
    'unknown',
    false,
  ],
  ['ports', '192.168.0.1', '[2001:db8::1]:443, 192.168.0.2:80', trustedProxySettings, '2001:db8::1', false],
  ['a hop that is no address', '192.168.0.1', '10.0.0.5, bus', trustedProxySettings, 'unknown', false],
  ['other internal ranges', '10.0.0.1', undefined, { mcp_internal_ip_ranges: ['172.16.0.0/12'] }, '10.0.0.1', false],
])('%s', (_name, peer, forwardedFor, general_settings, address, internal) => {
  const settings = ConfigSchema.parse({ general_settings }).general_settings;
  expect(identifyClient(peer, forwardedFor, settings)).toEqual({ address, internal });
});
