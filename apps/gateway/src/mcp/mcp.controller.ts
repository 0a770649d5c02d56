import { All, Controller, Get, Header, HttpCode, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { createToolRequestContext } from '../tools/tool-request-context.ts';
import { LegacySseService } from './transports/legacy-sse.service.ts';
import { StreamableHttpService } from './transports/streamable-http.service.ts';
import { Access } from '../http/route-access.ts';

@Controller()
export class McpController {
  constructor(
    private readonly http: StreamableHttpService,
    private readonly sse: LegacySseService,
  ) {}

  @All(['mcp', 'mcp/:scope', ':scope/mcp'])
  @Access('key', 'mcp')
  serve(@Req() request: FastifyRequest<{ Params: { scope?: string } }>, @Res() reply: FastifyReply): unknown {
    return this.http.serve(request, reply, createToolRequestContext(request, request.params.scope));
  }

  @All('mcp/proxy')
  @Access('key', 'mcp')
  serveProxy(@Req() request: FastifyRequest, @Res() reply: FastifyReply): unknown {
    return this.http.serve(request, reply, createToolRequestContext(request), true);
  }

  @Get('mcp/sse')
  @Access('key', 'mcp')
  openSse(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return this.sse.open(request, reply);
  }

  /** Clients try Streamable HTTP first, and fall back to HTTP+SSE on a 405 response. */
  @Post('mcp/sse')
  @HttpCode(405)
  @Header('allow', 'GET')
  @Access('key', 'mcp')
  rejectSsePost(): { detail: string } {
    return { detail: 'This is the HTTP+SSE endpoint. Streamable HTTP is at /mcp.' };
  }

  @Post('mcp/sse/messages')
  @HttpCode(202)
  @Access('key', 'mcp')
  postSse(@Req() request: FastifyRequest): void {
    this.sse.post(request);
  }
}
