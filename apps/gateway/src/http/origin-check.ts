import type { IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import cors from '@fastify/cors';
import type { Config, Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { FastifyInstance } from 'fastify';

const LOOPBACK_HOST = /^(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])(?::\d+)?$/i;
const LOOPBACK_ADDRESS = /^(?:127\.|::1$)/;

function isAllowedOrigin(origin: string, { public_url, allowed_origins }: Config['toolgate']): boolean {
  return allowed_origins.includes(origin) || (public_url !== undefined && new URL(public_url).origin === origin);
}

/** Rejects browser requests that use DNS rebinding (the `Host` header) or come from an origin that is not allowed. */
function assertAllowedHostAndOrigin(
  { host = '', origin }: IncomingHttpHeaders,
  boundAddress: string,
  settings: Config['toolgate'],
): void {
  if (LOOPBACK_ADDRESS.test(boundAddress) && !LOOPBACK_HOST.test(host)) {
    const requestHostname = URL.parse(`http://${host}`)?.hostname;
    if (!settings.public_url || new URL(settings.public_url).hostname !== requestHostname) {
      const message =
        'A gateway bound to loopback accepts only localhost in the Host header. Behind a proxy, set toolgate.public_url to its address.';
      throw new ToolgateError('forbidden', message);
    }
  }
  if (origin === undefined || isAllowedOrigin(origin, settings)) return;
  const originHost = URL.parse(origin)?.host ?? '';
  if (originHost === host || (LOOPBACK_HOST.test(originHost) && LOOPBACK_HOST.test(host))) return;
  throw new ToolgateError('forbidden', 'This Origin may not call the gateway. Add it to toolgate.allowed_origins.');
}

export function registerOriginCheck(server: FastifyInstance, settings: Settings): void {
  let boundAddress = '';
  server.server.once('listening', () => (boundAddress = (server.server.address() as AddressInfo).address));
  server.addHook('onRequest', (request, _reply, done) => {
    assertAllowedHostAndOrigin(request.headers, boundAddress, settings.current.toolgate);
    done();
  });
}

export function registerCors(server: FastifyInstance, settings: Settings): void {
  if (settings.current.toolgate.allowed_origins.length === 0) return;
  server.register(cors, {
    origin: (origin, done) => done(null, origin !== undefined && isAllowedOrigin(origin, settings.current.toolgate)),
    methods: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'],
    exposedHeaders: ['mcp-session-id', 'retry-after', 'www-authenticate', 'x-request-id'],
  });
}
