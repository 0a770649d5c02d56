import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createLogger } from '@toolgate/telemetry';
import { NatsServer, ROOT } from '@toolgate/testkit';
import { expect, onTestFinished, test, vi } from 'vitest';
import { NatsTransport, waitForLargeFrameDelivery } from '../src/index.ts';

test('a large frame is acknowledged after its receiver has handled it, under the shipped NATS permissions', async () => {
  const config = readFileSync(join(ROOT, 'infra/nats/nats.conf'), 'utf8');
  const nats = await new NatsServer(config, { NATS_PASSWORD: 'services' }).start();
  const options = { url: nats.url.replace('//', '//toolgate:services@'), logger: createLogger('silent') };
  const transport = await NatsTransport.connect(options);
  onTestFinished(() => transport.close().then(() => nats.stop()));
  const delivered = Promise.withResolvers();
  transport.serve('toolgate.private.large', (_packet, reply) => {
    reply({ result: 'x'.repeat(2 ** 20) });
    delivered.resolve(waitForLargeFrameDelivery());
  });
  // With the acknowledgment's timeout disabled, only the acknowledgment can end the wait.
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const onFrame = vi.fn();
  transport.request('toolgate.private.large', {}, onFrame, delivered.reject);
  await delivered.promise.finally(() => vi.useRealTimers());
  expect(onFrame).toHaveBeenCalledOnce();
});
