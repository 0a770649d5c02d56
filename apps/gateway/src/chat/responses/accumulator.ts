import { JsonObjectSchema } from '@toolgate/contracts';
import type { ModelEvent } from '@toolgate/contracts/chat';
import type { JsonObject } from '@toolgate/json';
import { z } from 'zod';
import type { ChatResponseWriter } from '../chat-response-writer.ts';
import {
  addUsage,
  parseModelResponse,
  createMalformedResponseError,
  type PendingCall,
  type ResponseAccumulator,
} from '../api-adapter.ts';
import type { CallOutcome, ToolSet } from '../tool-set.ts';
import { toCompletionFields, getInputItems, toMcpCall, createOutputItem } from './items.ts';

const ResponseSchema = z.looseObject({ id: z.string().optional(), output: z.array(JsonObjectSchema).default([]) });
type ModelResponse = z.infer<typeof ResponseSchema>;

const EventSchema = z.looseObject({
  type: z.string().regex(/^[\w.]+$/),
  output_index: z.int().optional(),
  item: JsonObjectSchema.optional(),
  response: ResponseSchema.optional(),
});
type StreamEvent = z.infer<typeof EventSchema>;

const TERMINAL_EVENTS = new Set(['response.completed', 'response.incomplete', 'response.failed', 'error']);
const ARGUMENT_EVENTS = 'response.function_call_arguments.';
const ITEM_DONE = 'response.output_item.done';

/** Output item types that require a response from the client before the model can continue. */
const CLIENT_CALL_TYPES = new Set<unknown>([
  'function_call',
  'custom_tool_call',
  'computer_call',
  'local_shell_call',
  'shell_call',
  'apply_patch_call',
  'mcp_approval_request',
]);

/** Joins the rounds' output into one response, in which each call that the gateway ran is an `mcp_call`. */
export class ResponsesAccumulator implements ResponseAccumulator {
  /** The first response id of the stream. Clients reject a stream whose id changes. */
  knownAs: string | undefined;
  private readonly request: JsonObject;
  private readonly toolSet: ToolSet;
  private readonly writer: ChatResponseWriter;
  /** The items of the rounds that have ended, as the client sees them. */
  private readonly output: JsonObject[] = [];
  /** The ids of the gateway calls in the current round, keyed by the provider's `output_index`. */
  private readonly gatewayCallIds = new Map<number | undefined, unknown>();
  private input: unknown[] | undefined;
  private lastEvent: StreamEvent | undefined;
  private response: ModelResponse | undefined;
  private usage: unknown;

  constructor(request: JsonObject, toolSet: ToolSet, writer: ChatResponseWriter) {
    this.request = request;
    this.toolSet = toolSet;
    this.writer = writer;
  }

  createNextRequest(): JsonObject {
    this.lastEvent = undefined;
    this.gatewayCallIds.clear();
    return this.input ? { ...this.request, input: this.input } : this.request;
  }

  handleEvent({ data }: ModelEvent): void {
    if (data === '[DONE]') return;
    const event = parseModelResponse(EventSchema, data);
    const { type, output_index: outputIndex, item } = event;
    if (TERMINAL_EVENTS.has(type)) {
      this.lastEvent ??= event;
      return;
    }
    // Forward lifecycle events such as `response.created` only in the first round.
    if (event.response && this.response) return;
    this.knownAs ??= event.response?.id;
    if (outputIndex !== undefined) event.output_index = this.output.length + outputIndex;
    const mcpCall = item && this.findMcpCall(item);
    if (mcpCall) {
      this.gatewayCallIds.set(outputIndex, mcpCall.id);
      if (type !== ITEM_DONE) this.emit({ ...event, item: mcpCall });
    } else if (this.gatewayCallIds.has(outputIndex) && type.startsWith(ARGUMENT_EVENTS)) {
      const renamed = type.replace(ARGUMENT_EVENTS, 'response.mcp_call_arguments.');
      this.emit({ ...event, type: renamed, item_id: this.gatewayCallIds.get(outputIndex) });
    } else {
      this.emit(event);
    }
  }

  endRound(body: string | undefined): { calls: PendingCall[]; isLast: boolean } {
    if (this.lastEvent?.type === 'error') return { calls: [], isLast: true };
    const isStreamed = body === undefined || this.request.stream;
    const response = isStreamed ? this.lastEvent?.response : parseModelResponse(ResponseSchema, body);
    if (!response) throw createMalformedResponseError('the stream ended with no final response');
    this.response = response;
    this.usage = addUsage(this.usage, response.usage);
    const input = (this.input = this.createNextInput(response));

    const calls: PendingCall[] = [];
    let needsClient = false;
    for (const item of response.output) {
      const mcpCall = this.findMcpCall(item);
      const outputIndex = this.output.push(mcpCall ?? item) - 1;
      if (!mcpCall) {
        needsClient ||= CLIENT_CALL_TYPES.has(item.type);
      } else if ((response.status ?? 'completed') === 'completed') {
        this.emit({ type: 'response.mcp_call.in_progress', output_index: outputIndex, item_id: mcpCall.id });
        const setOutcome = (outcome: CallOutcome): void => {
          input.push(createOutputItem(item.call_id, outcome.output));
          const type = `response.mcp_call.${outcome.failed ? 'failed' : 'completed'}`;
          this.emit({ type, output_index: outputIndex, item_id: mcpCall.id });
          this.completeItem(outputIndex, toCompletionFields(outcome));
        };
        calls.push({ name: item.name as string, arguments: mcpCall.arguments as string, setOutcome });
      } else {
        this.completeItem(outputIndex, { status: 'incomplete' });
      }
    }
    return { calls, isLast: calls.length === 0 || needsClient };
  }

  finish(): void {
    const response = {
      ...this.response,
      id: this.knownAs ?? this.response?.id,
      output: this.output,
      usage: this.usage,
    };
    const last = this.lastEvent;
    if (!last) return this.writer.end(JSON.stringify(response));
    this.emit(last.type === 'error' ? last : { ...last, response });
    this.writer.end();
  }

  private createNextInput({ output }: ModelResponse): unknown[] {
    // The provider has added the round to the conversation itself.
    if (this.request.conversation) return [];
    // With `store: false`, a reasoning item without content is only an id that the provider cannot resolve.
    const isUnresolvable = ({ type, encrypted_content, content }: JsonObject): boolean =>
      type === 'reasoning' && this.request.store === false && !encrypted_content && !content;
    return [...(this.input ?? getInputItems(this.request)), ...output.filter((item) => !isUnresolvable(item))];
  }

  private findMcpCall(item: JsonObject): JsonObject | undefined {
    const offer = item.type === 'function_call' && !item.namespace ? this.toolSet.get(item.name as string) : undefined;
    return offer?.runsInGateway ? toMcpCall(item, offer.entry.label) : undefined;
  }

  private completeItem(outputIndex: number, completionFields: JsonObject): void {
    const item = (this.output[outputIndex] = { ...this.output[outputIndex], ...completionFields });
    this.emit({ type: ITEM_DONE, output_index: outputIndex, item });
  }

  private emit(event: StreamEvent): void {
    if (!this.request.stream) return;
    this.writer.emit({
      event: event.type,
      data: JSON.stringify({ ...event, sequence_number: this.writer.sequence }),
    });
  }
}
