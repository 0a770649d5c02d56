import { NotFoundException } from '@nestjs/common';
import type { Runtime } from '@toolgate/service-runtime';
import type { FastifyInstance } from 'fastify';
import { readApiKey } from './api-key.ts';
import { getRequestClient } from './client-address.ts';
import { hasBody } from './request-bodies.ts';
import { requireRouteAccess } from './route-access.ts';
import type { MeteredResponse } from './unsent-bytes.ts';

/** Verifies the key and sets `request.caller` before the body is read, so an unauthenticated body is never buffered. */
export function registerAuthentication(server: FastifyInstance, { settings, authenticator }: Runtime): void {
  server.decorateRequest('caller');
  server.addHook('onRequest', async (request, reply) => {
    if (request.is404) {
      // Fastify would read and parse the body before it responds with 404.
      if (hasBody(request)) throw new NotFoundException();
      return;
    }
    const { access } = request.routeOptions.config;
    if (access === 'public') return;
    const client = getRequestClient(request, settings.current.general_settings);
    const key = readApiKey(request.headers);
    const principal = await authenticator.authenticate({ key, client, requestId: request.id });
    // Nest's guard does not run on the routes of Fastify plugins, so undeclared routes are also denied here.
    if (!access) requireRouteAccess(request);
    (reply.raw as MeteredResponse).owner = principal.rootId;
    request.caller = { key, client, requestId: request.id, principal };
  });
}
