import type { JsonObject } from '@toolgate/json';
import { z } from 'zod';

const text = z.string().nullish();

const ToolCallSchema = z.looseObject({
  id: text,
  index: z.int().nullish(),
  function: z.looseObject({ name: text, arguments: text }).nullish(),
  custom: z.looseObject({ input: text }).nullish(),
});
export type ToolCall = z.infer<typeof ToolCallSchema>;

const MessageSchema = z.looseObject({ tool_calls: z.array(ToolCallSchema).nullish() });
export type Message = z.infer<typeof MessageSchema>;

export const CompletionSchema = z.looseObject({
  choices: z.tuple([z.looseObject({ message: MessageSchema, finish_reason: text })]),
});
export type Completion = z.infer<typeof CompletionSchema>;

export const ChunkSchema = z.looseObject({
  choices: z.array(z.looseObject({ delta: MessageSchema.nullish(), finish_reason: text })).nullish(),
});

/** An entry of `mcp_calls`, a Toolgate extension of the assistant message that records a call run by the gateway. */
export const ExecutedCallSchema = z.looseObject({
  id: z.string(),
  function: z.looseObject({ name: z.string(), arguments: z.string() }),
  output: z.string(),
});
export type ExecutedCall = z.infer<typeof ExecutedCallSchema>;

export function createResultMessage({ id, output }: ExecutedCall): JsonObject {
  return { role: 'tool', tool_call_id: id, content: output };
}
