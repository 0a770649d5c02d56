import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { parseRequest, ToolgateError } from '@toolgate/contracts';
import { ModelOperations, ModelRequestSchema, type ModelEvent } from '@toolgate/contracts/chat';
import type { JsonObject } from '@toolgate/json';
import { assertClientAllowed, assertServerScope } from '@toolgate/service-runtime';
import type { FastifyRequest } from 'fastify';
import { createErrorResult } from '../tools/results.ts';
import { ToolsService } from '../tools/tools.service.ts';
import type { ChatResponseWriter } from './chat-response-writer.ts';
import type { ApiAdapter, PendingCall } from './api-adapter.ts';
import { parseEntries } from './mcp-tool-entries.ts';
import { relaxToolChoice, replaceEntriesWithFunctions } from './tool-choice.ts';
import { toCallOutcome, type CallOutcome, type ToolSet } from './tool-set.ts';
import { ToolSelectionService } from './tool-selection.service.ts';

/**
 * Sends one request to the model. Resolves to the response body, or to undefined if it was streamed to `handleEvent`.
 */
type ModelRequester = (
  body: JsonObject,
  handleEvent: (event: ModelEvent) => void,
  knownAs?: string,
) => Promise<string | undefined>;

/** Offers the key's tools to a model and runs its tool calls. The catalog and the executor authorize each call. */
@Injectable()
export class ChatService {
  constructor(
    private readonly bus: Bus,
    private readonly toolSelection: ToolSelectionService,
    private readonly tools: ToolsService,
    private readonly settings: Settings,
  ) {}

  async handleRequest(request: FastifyRequest, adapter: ApiAdapter, writer: ChatResponseWriter): Promise<void> {
    const { model, tools } = parseRequest(ModelRequestSchema, request.body ?? {});
    const entries = parseEntries(request, tools ?? [], this.settings.current.toolgate.chat.max_entries);
    const requestModel = this.createModelRequester(request, model, adapter, writer);
    let body = adapter.restoreToolCalls(request.body as JsonObject);
    if (entries.length > 0) {
      const generalSettings = this.settings.current.general_settings;
      assertClientAllowed(generalSettings, request.caller, request.headers);
      for (const { toolContext } of entries) assertServerScope(generalSettings, toolContext.scope !== undefined);
      const { toolSet, headers } = await this.toolSelection.createSelection(entries, body, adapter);
      for (const [name, value] of Object.entries(headers)) writer.setHeader(name, value);
      body = replaceEntriesWithFunctions(body, entries, toolSet, adapter);
      if (toolSet.values().some(({ runsInGateway }) => runsInGateway))
        return this.runToolLoop(requestModel, body, toolSet, adapter, writer);
    }
    writer.end(await requestModel(body, (event) => writer.emit(event)));
  }

  private createModelRequester(
    { caller }: FastifyRequest,
    model: string,
    { api }: ApiAdapter,
    writer: ChatResponseWriter,
  ): ModelRequester {
    return async (body, handleEvent, knownAs) => {
      const onEvent = (events: ModelEvent[]): void => {
        try {
          for (const event of events) handleEvent(event);
        } catch (error) {
          writer.abort(error);
        }
      };
      const options = { caller, signal: writer.signal, onEvent };
      return (await this.bus.request(ModelOperations.relay, { api, model, body, knownAs }, options)).body;
    };
  }

  private async runToolLoop(
    requestModel: ModelRequester,
    body: JsonObject,
    toolSet: ToolSet,
    adapter: ApiAdapter,
    writer: ChatResponseWriter,
  ): Promise<void> {
    const { max_rounds: maxCount } = this.settings.current.toolgate.chat;
    const accumulator = adapter.createAccumulator(body, toolSet, writer);
    let tool_choice = body.tool_choice;
    for (let round = 1; ; round++) {
      const request = { ...accumulator.createNextRequest(), tool_choice };
      const reply = await requestModel(request, (event) => accumulator.handleEvent(event), accumulator.knownAs);
      const { calls, isLast } = accumulator.endRound(reply);
      if (calls.length > 0 && round > maxCount) {
        const message = `The model was still calling tools after ${maxCount} rounds (toolgate.chat.max_rounds).`;
        throw new ToolgateError('upstream_error', message);
      }
      // OpenAI's clients repeat a failed request by themselves, which would run these tools twice.
      if (calls.length > 0) writer.setHeader('x-should-retry', 'false');
      for (const call of calls) call.setOutcome(await this.runToolCall(call, toolSet, writer.signal));
      if (isLast) return accumulator.finish();
      tool_choice = round === maxCount ? 'none' : relaxToolChoice(body.tool_choice);
    }
  }

  /** An error becomes the call's output, so that the model can correct the call or report the failure. */
  private async runToolCall(call: PendingCall, toolSet: ToolSet, signal: AbortSignal): Promise<CallOutcome> {
    const { tool, entry } = toolSet.get(call.name)!;
    const result = await this.tools
      .call(entry.toolContext, { name: tool.name, arguments: call.arguments }, { signal })
      .catch((error: unknown) => {
        if (signal.aborted || !(error instanceof ToolgateError)) throw error;
        return createErrorResult(error);
      });
    return toCallOutcome(result);
  }
}
