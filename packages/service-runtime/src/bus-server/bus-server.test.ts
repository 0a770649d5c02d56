import 'reflect-metadata';
import { Controller, Logger, Module } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { defineOperation, getPrivateSubject, ToolgateError } from '@toolgate/contracts';
import { Bus, InProcessTransport } from '@toolgate/messaging';
import { createLogger } from '@toolgate/telemetry';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { Handles } from './handles.ts';
import { startService } from './start-service.ts';

Logger.overrideLogger(false);

const operation = defineOperation({
  service: 'keys',
  name: 'test.echo',
  summary: 'Echoes its text',
  access: 'key',
  request: z.object({ text: z.string() }),
  response: z.string(),
});

async function authenticate({ key }) {
  if (key !== 'sk-valid') throw new ToolgateError('unauthenticated', 'The key is invalid.');
  return { id: 'key-id', rootId: 'key-id', limits: [] };
}

/** Starts a service with one handler, and returns a function that sends it a packet and resolves to the response frame. */
async function startEchoService(decorator = Handles(operation)) {
  class EchoController {
    echo({ principal }, { text }) {
      if (text === 'fail') throw new Error('duplicate row');
      return `${principal.id} ${text}`;
    }
  }
  class EchoModule {}
  decorator(EchoController.prototype, 'echo', Object.getOwnPropertyDescriptor(EchoController.prototype, 'echo'));
  Controller()(EchoController);
  Module({ controllers: [EchoController] })(EchoModule);

  const logger = createLogger('silent');
  const transport = new InProcessTransport(logger);
  const bus = new Bus(transport);
  const settings = { current: { toolgate: { limits: { requests_in_flight: 10 } } } };
  const mapError = (error) => (error.message === 'duplicate row' ? new ToolgateError('conflict', 'It exists.') : error);
  const service = await startService(
    { name: 'keys', module: EchoModule, storage: { providers: [], controllers: [], mapError } },
    { transport, bus, settings, logger, authenticator: { authenticate }, feeds: {}, deployment: {}, encryption: {} },
  );
  onTestFinished(() => service.close().then(() => bus.close()));
  return (packet) =>
    new Promise((resolve, reject) => transport.request(getPrivateSubject(operation), packet, resolve, reject));
}

test('a request is authenticated, then validated, and its error is mapped', async () => {
  const send = await startEchoService();
  expect(await send({ key: 'sk-valid', data: { text: 'hello' } })).toEqual({ result: 'key-id hello' });
  expect((await send({ data: { text: 1 } })).error.code).toBe('unauthenticated');
  expect((await send({ key: 'sk-valid', data: { text: 1 } })).error.message).toContain('text');
  expect((await send({ key: 'sk-valid', data: { text: 'fail' } })).error.code).toBe('conflict');
});

test('a large packet is parsed only after its key is verified', async () => {
  const send = await startEchoService();
  const parseData = vi.fn(() => ({ text: 'large' }));
  expect((await send({ key: 'sk-invalid', parseData })).error.code).toBe('unauthenticated');
  expect(parseData).not.toHaveBeenCalled();
  expect(await send({ key: 'sk-valid', parseData })).toEqual({ result: 'key-id large' });
});

test('a service does not start with a handler that declares no operation', async () => {
  await expect(startEchoService(MessagePattern('undeclared'))).rejects.toThrow('must be declared with @Handles');
});
