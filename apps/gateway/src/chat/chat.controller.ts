import { Controller, Post, Req, Res } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { ChatResponseWriter } from './chat-response-writer.ts';
import { ChatService } from './chat.service.ts';
import { completionsAdapter } from './completions/adapter.ts';
import type { ApiAdapter } from './api-adapter.ts';
import { responsesAdapter } from './responses/adapter.ts';
import { Access } from '../http/route-access.ts';

@Controller()
export class ChatController {
  constructor(
    private readonly chat: ChatService,
    private readonly settings: Settings,
  ) {}

  @Post(['v1/chat/completions', 'chat/completions'])
  @Access('key')
  createCompletion(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return this.serve(completionsAdapter, request, reply);
  }

  @Post(['v1/responses', 'responses'])
  @Access('key')
  createResponse(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return this.serve(responsesAdapter, request, reply);
  }

  private async serve(adapter: ApiAdapter, request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const writer = new ChatResponseWriter(reply, adapter, this.settings.current.toolgate.mcp);
    await this.chat.handleRequest(request, adapter, writer).catch((error: unknown) => writer.fail(error));
  }
}
