import { Body, Controller, Get, Post, Query, Req, Res } from '@nestjs/common';
import { ToolgateError, type ErrorCode } from '@toolgate/contracts';
import { RestToolCallSchema, RestToolListRequestSchema, type RestToolList } from '@toolgate/contracts/gateway';
import type { JsonObject } from '@toolgate/json';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { sendErrorBody } from '../http/error-reply.ts';
import { assertCallEnvelope } from './arguments.ts';
import { createErrorResult } from './results.ts';
import { createToolRequestContext } from './tool-request-context.ts';
import { ToolsService, type Catalog } from './tools.service.ts';
import { Access } from '../http/route-access.ts';

const CALL_FIELDS = Object.keys(RestToolCallSchema.shape);
const LIST_SUCCESS_FIELDS = { error: null, message: 'Successfully retrieved tools' };

/** Formats the `detail` field for the error codes that have a route-specific format in LiteLLM. */
const ERROR_DETAIL_FORMATS: Partial<Record<ErrorCode, (message: string) => unknown>> = {
  tool_search_disabled: (message) => ({ error: 'forbidden', message }),
  forbidden: (message) => ({ error: 'access_denied', message }),
  server_denied: (message) => message,
  tool_not_found: (message) => message,
  tool_denied: (message) => ({ error: message }),
};

function sendRestError(reply: FastifyReply, error: unknown): void {
  if (!(error instanceof ToolgateError && ERROR_DETAIL_FORMATS[error.code])) throw error;
  sendErrorBody(reply, error, { detail: ERROR_DETAIL_FORMATS[error.code]!(error.message) });
}

/** As in LiteLLM, tools are listed under their upstream names, and failures are reported in a 200 response. */
function toRestToolList({ tools, servers }: Catalog): RestToolList {
  if (servers.length === 0)
    return { tools: [], error: 'unexpected_error', message: 'The key has no MCP servers granted.' };
  const failedServerNames = servers.filter(({ status }) => status !== 'ok').map(({ name }) => name);
  if (tools.length === 0 && failedServerNames.length > 0) {
    return {
      tools: [],
      error: 'partial_failure',
      message: `Failed to get tools from servers: ${failedServerNames.join(', ')}`,
    };
  }
  const serverInfos = new Map(servers.map(({ id, name, alias }) => [id, { server_name: name, server_id: id, alias }]));
  return {
    tools: tools.map(({ definition, listedName, serverId }) => ({
      ...definition,
      tool_name: listedName,
      mcp_info: serverInfos.get(serverId),
    })),
    ...LIST_SUCCESS_FIELDS,
  };
}

@Controller()
export class RestToolsController {
  constructor(private readonly tools: ToolsService) {}

  @Get('mcp-rest/tools/list')
  @Access('key', 'named')
  async list(
    @Query({ schema: RestToolListRequestSchema }) query: z.output<typeof RestToolListRequestSchema>,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { server_id, mcp_server_name } = query;
    const server = server_id || mcp_server_name || undefined;
    const toolContext = createToolRequestContext(request, server);
    try {
      const list: RestToolList =
        toolContext.caller.principal.toolSearch && !server
          ? { tools: await this.tools.listVirtualTools(toolContext), ...LIST_SUCCESS_FIELDS }
          : toRestToolList(await this.tools.listCatalog(toolContext));
      reply.send(list);
    } catch (error) {
      sendRestError(reply, error);
    }
  }

  @Get('v1/mcp/tools')
  @Access('key', 'detail')
  async listAll(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const { tools } = await this.tools.listRealTools(createToolRequestContext(request));
    reply.header('cache-control', 'no-store').send({ tools });
  }

  @Post('mcp-rest/tools/call')
  @Access('key', 'named')
  async call(
    @Body({ schema: RestToolCallSchema }) body: z.output<typeof RestToolCallSchema>,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { name, server_id, arguments: input, _meta } = body;
    if (!name) throw new ToolgateError('missing_parameter', 'name is required in request body', { param: 'name' });
    const abortController = new AbortController();
    reply.raw.once('close', () => reply.raw.writableEnded || abortController.abort());
    try {
      assertCallEnvelope(request.body as JsonObject, CALL_FIELDS);
      const call = { name, server: server_id || undefined, arguments: input };
      const callOptions = { fields: { meta: _meta ?? undefined }, signal: abortController.signal };
      const result = await this.tools.call(createToolRequestContext(request), call, callOptions);
      reply.status(200).send({ ...result, isError: result.isError ?? false });
    } catch (error) {
      // LiteLLM leaves arguments to the upstream, so its users expect a failed result, not a failed request.
      if (error instanceof ToolgateError && error.code === 'invalid_arguments')
        reply.status(200).send(createErrorResult(error));
      else sendRestError(reply, error);
    }
  }
}
