import type { Message, ToolCall } from './schemas.ts';

/** Assembles an assistant message from stream deltas. */
export class StreamedMessage {
  /** `content`, and provider-specific text fields that must be sent back, such as reasoning. */
  private readonly texts = new Map<string, string>();
  private readonly calls = new Map<unknown, ToolCall>();
  private currentCallKey: unknown;

  add({ tool_calls: calls, role: _role, ...fields }: Message): void {
    for (const [field, value] of Object.entries(fields)) {
      if (typeof value === 'string' && value) this.texts.set(field, (this.texts.get(field) ?? '') + value);
    }
    for (const { index, function: part, ...rest } of calls ?? []) {
      // Some providers omit `index` and identify calls only by `id`.
      this.currentCallKey = index ?? (rest.id || this.currentCallKey);
      const call = this.calls.get(this.currentCallKey);
      const name = call?.function?.name || part?.name;
      const mergedFunction = part
        ? { name, arguments: (call?.function?.arguments ?? '') + (part.arguments ?? '') }
        : undefined;
      this.calls.set(this.currentCallKey, {
        ...rest,
        ...call,
        function: mergedFunction ?? call?.function,
        ...this.mergeCustomInput(call, rest),
      });
    }
  }

  get message(): Message {
    return {
      role: 'assistant',
      content: null,
      ...Object.fromEntries(this.texts),
      tool_calls: [...this.calls.values()],
    };
  }

  /** A call of a client's custom tool streams `input` where a function streams `arguments`. */
  private mergeCustomInput(call: ToolCall | undefined, delta: ToolCall): Pick<ToolCall, 'custom'> | undefined {
    const [before, part] = [call?.custom, delta.custom];
    return part ? { custom: { ...part, ...before, input: (before?.input ?? '') + (part.input ?? '') } } : undefined;
  }
}
