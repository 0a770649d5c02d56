import { RouteConfig } from '@nestjs/platform-fastify';
import { ToolgateError, type Credentials, type HttpRoute } from '@toolgate/contracts';
import type { Principal } from '@toolgate/contracts/keys';
import type { FastifyInstance, FastifyRequest } from 'fastify';

/** The authenticated sender of an HTTP request. Each service verifies the key again. */
export interface HttpCaller extends Credentials {
  principal: Principal;
}

/** The `mcp` style is `{"detail": "<message>"}` for every error except the JSON-RPC parse error. */
export type ErrorStyle = NonNullable<HttpRoute['errors']> | 'mcp';

/** `public` requires no key, `key` any valid key, and `viewer` a key with an admin or admin viewer role. */
type RouteAccess = 'public' | 'key' | 'viewer';

/** Declares who may call a controller method, and the format of its errors. A route without it is denied. */
export function Access(access: RouteAccess, errors?: ErrorStyle): MethodDecorator {
  return RouteConfig({ access, errors });
}

/** Declares every route that is later added to the Fastify plugin `scope` as public. */
export function declarePublicRoutes(scope: FastifyInstance): void {
  scope.addHook('onRoute', (route) => {
    route.config = { ...route.config, access: 'public' };
  });
}

/** Returns the declared access of the request's route, or throws `forbidden` if it has none. */
export function requireRouteAccess(request: FastifyRequest): RouteAccess {
  const { access } = request.routeOptions.config;
  if (access) return access;
  throw new ToolgateError('forbidden', 'This route has no access declaration, so every request is denied.');
}

declare module 'fastify' {
  interface FastifyContextConfig {
    access?: RouteAccess;
    errors?: ErrorStyle;
  }

  interface FastifyRequest {
    /** Unset on public routes. */
    caller: HttpCaller;
  }
}
