import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Authenticator } from '@toolgate/service-runtime';
import type { FastifyRequest } from 'fastify';
import { requireRouteAccess } from './route-access.ts';

/**
 * The global guard, which enforces `@Access` and denies a route without it. Nest runs guards after the body is parsed,
 * so the key itself is verified earlier, in `registerAuthentication`.
 */
@Injectable()
export class HttpAccessGuard implements CanActivate {
  constructor(private readonly authenticator: Authenticator) {}

  /** Returns synchronously for `public` and `key`, which keeps a promise off the tool call path. */
  canActivate(context: ExecutionContext): boolean | Promise<boolean> {
    const request = context.getArgByIndex<FastifyRequest>(0);
    const access = requireRouteAccess(request);
    if (access === 'public') return true;
    if (!request.caller) return false;
    return access === 'key' || this.authenticator.authenticate(request.caller, access).then(() => true);
  }
}
