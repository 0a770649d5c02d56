import { randomUUID } from 'node:crypto';
import { ToolgateError } from '@toolgate/contracts';
import type { Runtime } from '@toolgate/service-runtime';
import { fastify, type FastifyInstance } from 'fastify';
import { registerAuthentication } from './authentication.ts';
import type { ErrorFilter } from './error.filter.ts';
import { registerCors, registerOriginCheck } from './origin-check.ts';
import { registerBodyParser } from './request-bodies.ts';
import { MeteredResponse, UnsentBytesMeter } from './unsent-bytes.ts';

// Longer than the idle timeout of common load balancers, so that they close a connection first.
const KEEP_ALIVE_MS = 75_000;
const REQUEST_TIMEOUT_MS = 120_000;

/** Creates the Fastify server. The `onRequest` hooks run in the order of their registration here. */
export function createHttpServer(runtime: Runtime, errorFilter: ErrorFilter): FastifyInstance {
  const { settings, logger } = runtime;
  const meter = new UnsentBytesMeter(settings, logger);
  const server = fastify({
    http: { ServerResponse: MeteredResponse },
    bodyLimit: settings.current.toolgate.limits.request_bytes,
    keepAliveTimeout: KEEP_ALIVE_MS,
    requestTimeout: REQUEST_TIMEOUT_MS,
    // During shutdown the gateway still serves open connections, and asks their clients to reconnect.
    return503OnClosing: false,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 2_048 },
    genReqId: () => randomUUID(),
    frameworkErrors: (error, request, reply) =>
      errorFilter.handleError(new ToolgateError('invalid_request', error.message), request, reply),
  });

  // Set per route: Nest sets the server's error handler last, and routes that are built earlier would not inherit it.
  server.addHook('onRoute', (route) => {
    route.errorHandler = (thrown, request, reply) => errorFilter.handleError(thrown, request, reply);
  });
  registerBodyParser(server, runtime);
  registerCors(server, settings);
  server.addHook('onRequest', (request, reply, done) => {
    (reply.raw as MeteredResponse).meter = meter;
    reply.header('x-request-id', request.id);
    done();
  });
  registerOriginCheck(server, settings);
  registerAuthentication(server, runtime);
  return server;
}
