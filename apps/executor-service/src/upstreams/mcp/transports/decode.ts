import { randomUUID } from 'node:crypto';
import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import {
  exceedsDepth,
  hasUnmatchedBracket,
  isJsonObject,
  parseJson,
  splitArrayText,
  type JsonObject,
} from '@toolgate/json';
import { forEachYielding } from '@toolgate/service-runtime/event-loop';
import { UpstreamFailure } from '../../../http-client/upstream-failure.ts';
import { createFailureResponse, type ResponseLimits } from './upstream-transport.ts';

/** A chunk of this length parses in about half a millisecond. */
const CHUNK_CHARACTERS = 64 * 1024;
const LIKELY_TOOL_LIST = /^.{0,512}?"tools"\s*:\s*\[/s;
/** The JSON nesting levels of the message and its `result`. */
const LEVELS_ABOVE_TOOLS = 2;

function createDepthFailure(limit: number): UpstreamFailure {
  return new UpstreamFailure('too_large', `it nests deeper than toolgate.limits.json_depth, ${limit}`);
}

function createInvalidMessageFailure(): UpstreamFailure {
  return new UpstreamFailure('lost', 'its response is not valid JSON-RPC');
}

/** A placeholder for a large `tools` array, which is parsed in chunks so that it does not block the event loop. */
export class UnparsedTools {
  private readonly text: string;
  private readonly items: string;
  private readonly depthLimit: number;

  /** `items` is the substring of `text` that appears to be the array's content. */
  constructor(text: string, items: string, depthLimit: number) {
    this.text = text;
    this.items = items;
    this.depthLimit = depthLimit;
  }

  async parseIntoResult(result: JsonObject): Promise<JsonObject> {
    const tools: unknown[] = [];
    try {
      await forEachYielding(splitArrayText(this.items, CHUNK_CHARACTERS), (chunk) => {
        const text = `[${chunk}]`;
        if (exceedsDepth(text, this.depthLimit - LEVELS_ABOVE_TOOLS)) throw createDepthFailure(this.depthLimit);
        for (const tool of parseJson(text) as unknown[]) tools.push(tool);
      });
      return { ...result, tools };
    } catch (error) {
      if (error instanceof UpstreamFailure) throw error;
      // The message is malformed, or has another array after `tools`.
      const message = decodeEagerly(this.text, this.depthLimit);
      if (message && 'result' in message) return message.result;
      throw message && 'error' in message && message.error.data instanceof UpstreamFailure
        ? message.error.data
        : createInvalidMessageFailure();
    }
  }
}

/** Returns undefined if `line` is not a JSON-RPC message, such as a banner on stdout. */
export function decodeMessage(line: string, { json_depth }: ResponseLimits): JSONRPCMessage | undefined {
  // A byte-order mark, or a banner without a newline, may precede the message.
  const text = line.slice(line.indexOf('{'));
  return decodeWithLazyTools(text, json_depth) ?? decodeEagerly(text, json_depth);
}

/** Undefined unless the text is a result with a long list of tools. */
function decodeWithLazyTools(text: string, depthLimit: number): JSONRPCMessage | undefined {
  const prefix = text.length > CHUNK_CHARACTERS && LIKELY_TOOL_LIST.exec(text)?.[0];
  if (!prefix) return undefined;
  const closing = text.lastIndexOf(']');
  const items = text.slice(prefix.length, closing);
  // If another array follows `tools`, `items` may include `resultType`, which the SDK reads before the tools are
  // parsed.
  if (items.includes('"resultType"') && hasUnmatchedBracket(items)) return undefined;
  // The placeholder verifies that the removed array is `result.tools`, and not a nested one.
  const placeholder = randomUUID();
  const message = decodeEagerly(`${prefix}"${placeholder}"${text.slice(closing)}`, depthLimit);
  const result = message && 'result' in message ? message.result : undefined;
  if (!Array.isArray(result?.tools) || result.tools[0] !== placeholder) return undefined;
  result.tools = new UnparsedTools(text, items, depthLimit);
  return message;
}

function decodeEagerly(text: string, depthLimit: number): JSONRPCMessage | undefined {
  const isTooDeep = exceedsDepth(text, depthLimit);
  let message: unknown;
  try {
    // `parseJson` may recurse, so a message that is too deep is parsed with `JSON.parse`, only to get its id.
    message = isTooDeep ? JSON.parse(text) : parseJson(text);
  } catch {
    return undefined;
  }
  if (!isJsonObject(message)) return undefined;
  if (typeof message.method === 'string') return isTooDeep ? undefined : (message as JSONRPCMessage);

  const { id, result, error } = message;
  if ((typeof id !== 'number' && typeof id !== 'string') || message.jsonrpc !== '2.0') return undefined;
  if (isTooDeep) return createFailureResponse(id, createDepthFailure(depthLimit));
  // The SDK ignores a response that it cannot read, and its caller would wait for the timeout.
  if (isJsonObject(result) && (result._meta === undefined || isJsonObject(result._meta)))
    return { jsonrpc: '2.0', id, result };
  if (isJsonObject(error) && Number.isSafeInteger(error.code) && typeof error.message === 'string') {
    return { jsonrpc: '2.0', id, error } as JSONRPCMessage;
  }
  return createFailureResponse(id, createInvalidMessageFailure());
}
