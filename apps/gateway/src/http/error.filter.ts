import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { Settings } from '@toolgate/config';
import { createRequestTooLargeError, ToolgateError } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { getHttpStatus, sendError } from './error-reply.ts';
import { createAuthChallenge } from './oauth-resource-metadata.ts';

/** Converts the HTTP errors of Fastify, its plugins and Nest to a `ToolgateError`. */
function toToolgateError(thrown: unknown, request: FastifyRequest): ToolgateError {
  const status = thrown instanceof HttpException ? thrown.getStatus() : (thrown as Partial<FastifyError>)?.statusCode;
  if (status === undefined || status >= 500) return ToolgateError.from(thrown);
  if (status === 413) {
    const { bodyLimit, config } = request.routeOptions;
    if (config.access !== 'public') return createRequestTooLargeError(bodyLimit);
    return new ToolgateError('too_large', `A route that needs no key takes at most ${bodyLimit} bytes.`);
  }
  if (status === 404) return new ToolgateError('not_found', 'There is no such route. /docs lists them.');
  return new ToolgateError('invalid_request', (thrown as Error).message);
}

/** The only exception filter. Fastify's error handler also calls it, for errors from hooks, parsers and plugins. */
@Catch()
export class ErrorFilter implements ExceptionFilter {
  constructor(
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  catch(thrown: unknown, host: ArgumentsHost): void {
    const http = host.switchToHttp();
    this.handleError(thrown, http.getRequest<FastifyRequest>(), http.getResponse<FastifyReply>());
  }

  handleError(thrown: unknown, request: FastifyRequest, reply: FastifyReply): void {
    const error = toToolgateError(thrown, request);
    if (error.code === 'internal' && error.cause) {
      this.logger.error(
        { route: request.routeOptions.url, requestId: request.id, err: error.cause },
        'A request failed',
      );
    }
    if (reply.raw.headersSent) return void reply.raw.destroy();
    const challenge = getHttpStatus(error.code) === 401 && createAuthChallenge(this.settings.current.toolgate, request);
    if (challenge) reply.header('www-authenticate', challenge);
    // Fastify would close the connection, and a client that is still sending would get a reset instead of the 413.
    if (error.code === 'too_large') reply.removeHeader('connection');
    sendError(request, reply, error);
  }
}
