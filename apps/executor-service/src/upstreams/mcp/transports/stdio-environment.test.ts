import { expect, onTestFinished, test, vi } from 'vitest';
import { getInheritedEnvironment } from './stdio-environment.ts';

test('a stdio server inherits CA variables, and no secret or proxy URL', () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ['SSL_CERT_FILE', 'LITELLM_MASTER_KEY', 'HTTPS_PROXY']) vi.stubEnv(name, 'marker');
  const inherited = Object.entries(getInheritedEnvironment()).filter(([, value]) => value === 'marker');
  expect(inherited).toEqual([['SSL_CERT_FILE', 'marker']]);
});
