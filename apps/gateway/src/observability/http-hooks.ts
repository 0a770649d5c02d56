import { isTracing, observeHttpRequest, startSpan } from '@toolgate/telemetry';
import type { FastifyInstance } from 'fastify';

export function registerMetricsHook(server: FastifyInstance): void {
  server.addHook('onResponse', ({ method, routeOptions }, reply, done) => {
    observeHttpRequest(method, routeOptions.url ?? '(none)', reply.statusCode, reply.elapsedTime);
    done();
  });
}

/** The hook runs after authentication, so that unauthenticated requests cannot fill the trace store. */
export function registerTracingHook(server: FastifyInstance): void {
  if (!isTracing()) return;
  server.addHook('onRequest', ({ caller, method, headers, id, routeOptions: { url: route } }, { raw }, done) => {
    if (!caller || route === '/metrics') return done();
    const span = startSpan(`${method} ${route}`, headers.traceparent as string | undefined, {
      'http.request.method': method,
      'http.route': route,
      'toolgate.request_id': id,
    });
    caller.traceparent = span?.traceparent;
    // Unlike Fastify's onResponse, this also fires when the client goes away.
    raw.once('close', () => {
      const status = raw.statusCode;
      span?.end(status >= 500 ? String(status) : undefined, { 'http.response.status_code': status });
    });
    done();
  });
}
