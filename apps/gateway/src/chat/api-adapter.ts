import type { ToolDefinition } from '@toolgate/contracts/catalog';
import { ToolgateError } from '@toolgate/contracts';
import type { ModelApi, ModelEvent } from '@toolgate/contracts/chat';
import { isJsonObject, parseJson, type JsonObject } from '@toolgate/json';
import type { z } from 'zod';
import type { ChatResponseWriter } from './chat-response-writer.ts';
import type { CallOutcome, ToolSet } from './tool-set.ts';

/** A call that the model made and the gateway is to run. */
export interface PendingCall {
  name: string;
  arguments: string;
  setOutcome(outcome: CallOutcome): void;
}

/** Merges the model's responses across the rounds of one request into a single response for the client. */
export interface ResponseAccumulator {
  /**
   * The response id that the client received. Later rounds are stored under it, so that the client can continue from
   * them.
   */
  readonly knownAs?: string;
  /** Processes one event of a streamed round. */
  handleEvent(event: ModelEvent): void;
  /**
   * Ends a round; `body` is undefined if it was streamed. `isLast` is true if there are no gateway calls or there is a
   * client call.
   */
  endRound(body: string | undefined): { calls: PendingCall[]; isLast: boolean };
  /** Returns the request for the next round. Call it after `setOutcome` on every pending call. */
  createNextRequest(): JsonObject;
  finish(): void;
}

/** Abstracts the differences between OpenAI's Chat Completions and Responses APIs. */
export interface ApiAdapter {
  api: ModelApi;
  /** Expands the gateway calls reported in earlier responses into the model's original tool calls and their outputs. */
  restoreToolCalls(body: JsonObject): JsonObject;
  /** The messages or items of the conversation, oldest first. */
  getHistory(body: JsonObject): JsonObject[];
  /** Returns the names of the functions that a history `item` calls. */
  listCalledNames(item: JsonObject): unknown[];
  toFunctionTool(name: string, definition: ToolDefinition): JsonObject;
  /** Returns the `tool_choice` value that selects the function `name`. */
  toToolChoice(name: string): JsonObject;
  createErrorEvent(error: ToolgateError, sequence: number): ModelEvent;
  createAccumulator(request: JsonObject, toolSet: ToolSet, writer: ChatResponseWriter): ResponseAccumulator;
}

export function filterObjects(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}

/** The name of a function or custom tool, or of a call or choice of one, in either API. */
export function getToolName(item: JsonObject): unknown {
  const inner = item.function ?? item.custom;
  return isJsonObject(inner) ? inner.name : item.name;
}

export function createMalformedResponseError(reason: string): ToolgateError {
  return new ToolgateError('upstream_error', `The model's response does not follow OpenAI's format: ${reason}.`);
}

export function parseModelResponse<Schema extends z.ZodType>(schema: Schema, text: string): z.output<Schema> {
  let value: unknown;
  try {
    value = parseJson(text);
  } catch {
    throw createMalformedResponseError('it is not JSON');
  }
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  throw createMalformedResponseError(`${error.issues[0]?.path.join('.')} is missing or invalid`);
}

/** Adds up token counts, field by field and at any depth. */
export function addUsage(sum: unknown, addend: unknown): unknown {
  if (typeof sum === 'number' && typeof addend === 'number') return sum + addend;
  if (!isJsonObject(sum) || !isJsonObject(addend)) return addend ?? sum;
  return Object.fromEntries(Object.keys({ ...sum, ...addend }).map((key) => [key, addUsage(sum[key], addend[key])]));
}
