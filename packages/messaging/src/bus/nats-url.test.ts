import { expect, test } from 'vitest';
import { parseNatsUrl } from '../index.ts';

test.each([
  ['nats://team:p%40ss@a:4222, nats://b:4222', { servers: ['a:4222', 'b:4222'], user: 'team', pass: 'p@ss' }],
  ['nats://team:50%off@a:4222', { servers: ['a:4222'], user: 'team', pass: '50%off' }],
  ['tls://100%@a:4222', { servers: ['a:4222'], token: '100%', tls: {} }],
])('%s gives its servers and credentials', (url, options) => {
  expect(parseNatsUrl(url, undefined)).toEqual(options);
});
