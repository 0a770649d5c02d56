import { finished } from 'node:stream';
import { Controller, Get, Post, Req, Res, type BeforeApplicationShutdown } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { JsonObjectSchema, ToolgateError } from '@toolgate/contracts';
import {
  A2aOperations,
  parseA2aVersion,
  AgentOperations,
  RpcErrorSchema,
  type AgentCard,
  type RpcError,
} from '@toolgate/contracts/registry';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { sendErrorBody, getHttpStatus } from '../http/error-reply.ts';
import { EventStream } from '../http/event-stream.ts';
import { hijackResponse } from '../http/hijack-response.ts';
import { pickForwardableHeaders } from '../http/forwarded-headers.ts';
import { createGatewayCard } from './gateway-card.ts';
import { Access } from '../http/route-access.ts';

type AgentRequest = FastifyRequest<{ Params: { agent: string } }>;

const EnvelopeSchema = z.object({ jsonrpc: z.literal('2.0'), method: z.string(), params: JsonObjectSchema.nullish() });

const INVALID_REQUEST = -32_600;
const UNKNOWN_METHOD = -32_601;
const INTERNAL_ERROR = -32_603;
const SERVER_ERROR = -32_000;

/**
 * JSON-RPC errors use HTTP 200, as agents do, except `INVALID_REQUEST` and `UNKNOWN_METHOD`, for which LiteLLM uses
 * 400.
 */
function toRpcError({ code, message, detail }: ToolgateError): { status: number; error: RpcError } {
  const error = RpcErrorSchema.safeParse(detail.data).data;
  if (error) return { error, status: error.code === INVALID_REQUEST || error.code === UNKNOWN_METHOD ? 400 : 200 };
  const status = getHttpStatus(code);
  return { status, error: { code: status >= 500 ? INTERNAL_ERROR : SERVER_ERROR, message } };
}

@Controller()
export class A2aController implements BeforeApplicationShutdown {
  private readonly streams = new Set<AbortController>();

  constructor(
    private readonly bus: Bus,
    private readonly settings: Settings,
  ) {}

  @Get(['a2a/:agent/.well-known/agent-card.json', 'a2a/:agent/.well-known/agent.json'])
  @Access('key', 'detail-text')
  async getCard(@Req() { params, caller, headers, protocol, host }: AgentRequest): Promise<JsonObject> {
    const agent = await this.bus.request(AgentOperations.get, { agent_id: params.agent }, { caller });
    const baseUrl = this.settings.current.toolgate.public_url ?? `${protocol}://${host}`;
    const version = parseA2aVersion(headers['a2a-version'] as string | undefined) ?? '1.0';
    return createGatewayCard(
      agent.agent_card_params as AgentCard,
      `${baseUrl}/a2a/${encodeURIComponent(params.agent)}`,
      version,
    );
  }

  @Post(['a2a/:agent', 'a2a/:agent/message/send', 'v1/a2a/:agent/message/send'])
  @Access('key', 'detail-text')
  async relay(
    @Req() { params: { agent }, body, caller, headers }: AgentRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const id = (isJsonObject(body) ? body.id : undefined) ?? null;
    const createRpcResponse = (outcome: JsonObject): JsonObject => ({ jsonrpc: '2.0', id, ...outcome });
    const abortController = new AbortController();
    finished(reply.raw, () => abortController.abort());
    let stream: EventStream | undefined;
    const onEvent = (outcome: JsonObject): void => {
      stream ??= new EventStream(hijackResponse(reply), this.settings.current.toolgate.mcp);
      this.streams.add(abortController);
      stream.sendEvent('message', JSON.stringify(createRpcResponse(outcome)));
    };

    try {
      const envelope = EnvelopeSchema.safeParse(body).data;
      if (!envelope) {
        const message = "Invalid Request: send jsonrpc '2.0', a method, and an object of params.";
        throw new ToolgateError('invalid_request', message, { data: { code: INVALID_REQUEST, message } });
      }
      const { method, params } = envelope;
      const request = { agent, method, params: params ?? {}, headers: pickForwardableHeaders(headers, caller.key!) };
      const outcome = await this.bus.request(A2aOperations.relay, request, {
        caller,
        signal: abortController.signal,
        onEvent,
      });
      if (!stream)
        reply
          .status(200)
          .type('application/json')
          .send(JSON.stringify(createRpcResponse(outcome)));
    } catch (thrown) {
      const failure = ToolgateError.from(
        abortController.signal.reason instanceof ToolgateError ? abortController.signal.reason : thrown,
      );
      const { status, error } = toRpcError(failure);
      if (stream) onEvent({ error });
      else if (status === 401 || status === 403 || failure.cause) throw thrown;
      else sendErrorBody(reply, failure, createRpcResponse({ error }), status);
    } finally {
      this.streams.delete(abortController);
      stream?.end();
    }
  }

  beforeApplicationShutdown(): void {
    const reason = new ToolgateError('unavailable', 'The gateway is stopping. Subscribe to the task again.');
    for (const stream of this.streams) stream.abort(reason);
  }
}
