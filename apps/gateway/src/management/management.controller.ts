import { Controller, RequestMapping, RequestMethod, Req, Res } from '@nestjs/common';
import { ToolgateError, type HttpRoute } from '@toolgate/contracts';
import { PUBLIC_OPERATIONS } from '@toolgate/contracts/api';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { Bus } from '@toolgate/messaging';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Access } from '../http/route-access.ts';

type PublicOperation = (typeof PUBLIC_OPERATIONS)[number];

function mergeInput({ method, query, body = {}, params }: FastifyRequest): JsonObject {
  if (!isJsonObject(body)) throw new ToolgateError('invalid_request', 'The request body must be a JSON object.');
  // Scripts and forms send unused filters as `name=`, which LiteLLM treats as absent.
  const queryEntries = Object.entries(query as JsonObject).filter(([, value]) => value !== '' || method !== 'GET');
  return { ...Object.fromEntries(queryEntries), ...body, ...(params as JsonObject) };
}

/** Has one generated method per HTTP route of `PUBLIC_OPERATIONS`. The owning service validates and authorizes. */
@Controller()
export class ManagementController {
  constructor(private readonly bus: Bus) {}

  async forwardRequest(
    operation: PublicOperation,
    status: number,
    request: FastifyRequest,
    reply: FastifyReply,
  ): Promise<void> {
    const result = await this.bus.request(operation, mergeInput(request), { caller: request.caller });
    reply.status(status).header('cache-control', 'no-store');
    if (result === null) reply.send();
    else reply.type('application/json').send(JSON.stringify(result));
  }
}

function defineRouteMethod(operation: PublicOperation, { method, path, status = 200, errors }: HttpRoute): void {
  const { prototype } = ManagementController;
  const name = `${method} ${path}`;
  const descriptor = {
    value(this: ManagementController, request: FastifyRequest, reply: FastifyReply): Promise<void> {
      return this.forwardRequest(operation, status, request, reply);
    },
  };
  Object.defineProperty(prototype, name, descriptor);
  RequestMapping({ method: RequestMethod[method], path })(prototype, name, descriptor);
  Access('key', errors)(prototype, name, descriptor);
  Req()(prototype, name, 0);
  Res()(prototype, name, 1);
}

for (const operation of PUBLIC_OPERATIONS) {
  for (const route of operation.http ?? []) defineRouteMethod(operation, route);
}
