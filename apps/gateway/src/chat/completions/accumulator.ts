import { randomUUID } from 'node:crypto';
import type { ModelEvent } from '@toolgate/contracts/chat';
import type { JsonObject } from '@toolgate/json';
import type { ChatResponseWriter } from '../chat-response-writer.ts';
import {
  addUsage,
  parseModelResponse,
  createMalformedResponseError,
  type PendingCall,
  type ResponseAccumulator,
} from '../api-adapter.ts';
import type { ToolSet } from '../tool-set.ts';
import {
  ChunkSchema,
  CompletionSchema,
  createResultMessage,
  type Completion,
  type Message,
  type ExecutedCall,
  type ToolCall,
} from './schemas.ts';
import { StreamedMessage } from './streamed-message.ts';

const DONE = '[DONE]';
/** After these finish reasons, a call's arguments may be truncated. */
const TRUNCATING_FINISH_REASONS = new Set<unknown>(['length', 'content_filter']);

interface Round {
  streamed: StreamedMessage;
  finishReason?: string | null;
  usage?: unknown;
  hasText?: boolean;
  error?: ModelEvent;
}

/**
 * Text deltas are forwarded immediately. Tool calls are buffered until the round ends, when gateway and client calls
 * can be separated.
 */
export class CompletionAccumulator implements ResponseAccumulator {
  private readonly request: JsonObject;
  private readonly toolSet: ToolSet;
  private readonly writer: ChatResponseWriter;
  private readonly addedMessages: JsonObject[] = [];
  private readonly executedCalls: ExecutedCall[] = [];
  private round: Round = { streamed: new StreamedMessage() };
  private clientCalls: ToolCall[] = [];
  private usage: unknown;
  private completion: Completion | undefined;
  /**
   * The fields repeated in every chunk, taken from the first round, because clients treat a new `id` as a new
   * completion.
   */
  private envelope: JsonObject | undefined;
  private hasText = false;

  constructor(request: JsonObject, toolSet: ToolSet, writer: ChatResponseWriter) {
    this.request = request;
    this.toolSet = toolSet;
    this.writer = writer;
  }

  createNextRequest(): JsonObject {
    this.round = { streamed: new StreamedMessage() };
    if (this.addedMessages.length === 0) return this.request;
    return { ...this.request, messages: [this.request.messages, this.addedMessages].flat() };
  }

  handleEvent(event: ModelEvent): void {
    if (event.data === DONE) return;
    const round = this.round;
    const { choices, usage, error, ...envelope } = parseModelResponse(ChunkSchema, event.data);
    if (error) round.error = event;
    round.usage = usage ?? round.usage;
    const choice = choices?.[0];
    if (!choice || error) return;
    this.envelope ??= envelope;
    round.finishReason = choice.finish_reason || round.finishReason;
    round.streamed.add(choice.delta ?? {});

    const { tool_calls: _, ...delta } = choice.delta ?? {};
    if (typeof delta.content === 'string' && delta.content) {
      if (this.hasText && !round.hasText) delta.content = `\n\n${delta.content}`;
      this.hasText = round.hasText = true;
    }
    if (this.writer.sequence > 0) delete delta.role;
    if (Object.values(delta).some(Boolean)) this.emit({ choices: [{ ...choice, delta, finish_reason: null }] });
  }

  endRound(body: string | undefined): { calls: PendingCall[]; isLast: boolean } {
    const round = this.round;
    if (round.error) return { calls: [], isLast: true };
    const message = this.readMessage(body);
    this.usage = addUsage(this.usage, round.usage);
    const calls = message.tool_calls ?? [];
    const isGatewayCall = (call: ToolCall): boolean =>
      this.toolSet.get(call.function?.name ?? '')?.runsInGateway === true;
    this.clientCalls = calls.filter((call) => !isGatewayCall(call));
    const gatewayCalls = (TRUNCATING_FINISH_REASONS.has(round.finishReason) ? [] : calls.filter(isGatewayCall)).map(
      ({ index: _index, ...call }) => ({
        ...call,
        id: call.id || `call_${randomUUID().replaceAll('-', '')}`,
        type: 'function',
        function: { name: call.function?.name ?? '', arguments: call.function?.arguments ?? '' },
      }),
    );
    this.addedMessages.push({ ...message, tool_calls: gatewayCalls });
    const pending = gatewayCalls.map((call): PendingCall => ({
      ...call.function,
      setOutcome: ({ output }) => {
        this.executedCalls.push({ ...call, output });
        this.addedMessages.push(createResultMessage({ ...call, output }));
      },
    }));
    return { calls: pending, isLast: gatewayCalls.length === 0 || this.clientCalls.length > 0 };
  }

  finish(): void {
    const { error, finishReason: finish_reason } = this.round;
    const tool_calls = this.clientCalls.length > 0 ? this.clientCalls : undefined;
    const mcp_calls = this.executedCalls.length > 0 ? this.executedCalls : undefined;
    if (this.completion) {
      const [choice] = this.completion.choices;
      const choices = [{ ...choice, message: { ...choice.message, tool_calls, mcp_calls } }];
      return this.writer.end(JSON.stringify({ ...this.completion, choices, usage: this.usage }));
    }
    if (error) {
      this.writer.emit(error);
    } else {
      const delta = { tool_calls: tool_calls?.map((call, index) => ({ ...call, index })), mcp_calls };
      if (tool_calls ?? mcp_calls) this.emit({ choices: [{ index: 0, delta, finish_reason: null }] });
      this.emit({ choices: [{ index: 0, delta: {}, finish_reason }] });
      if (this.usage) this.emit({ choices: [], usage: this.usage });
      this.writer.emit({ data: DONE });
    }
    this.writer.end();
  }

  private readMessage(body: string | undefined): Message {
    const round = this.round;
    if (body === undefined || this.request.stream) {
      if (!round.finishReason) throw createMalformedResponseError('the stream ended with no finish_reason');
      return round.streamed.message;
    }
    this.completion = parseModelResponse(CompletionSchema, body);
    const [{ message, finish_reason }] = this.completion.choices;
    round.finishReason = finish_reason;
    round.usage = this.completion.usage;
    return message;
  }

  private emit(fields: JsonObject): void {
    this.writer.emit({ data: JSON.stringify({ ...this.envelope, ...fields }) });
  }
}
