import { parseRequest, ToolgateError } from '@toolgate/contracts';
import { isJsonObject } from '@toolgate/json';
import { z } from 'zod';
import { getToolName, filterObjects, type ApiAdapter } from '../api-adapter.ts';
import { getParametersSchema } from '../parameters-schema.ts';
import { ExecutedCallSchema, createResultMessage } from './schemas.ts';
import { CompletionAccumulator } from './accumulator.ts';

const ReportedCallsSchema = z.looseObject({ mcp_calls: z.array(ExecutedCallSchema).nullable() });

function restoreMessage(rawValue: unknown): unknown[] {
  if (!isJsonObject(rawValue) || rawValue.mcp_calls === undefined) return [rawValue];
  const { mcp_calls: calls, ...message } = parseRequest(ReportedCallsSchema, rawValue);
  if (!calls?.length) return [message];
  const tool_calls = calls.map(({ output: _output, ...call }) => call);
  return [{ role: 'assistant', content: null, tool_calls }, ...calls.map(createResultMessage), message];
}

export const completionsAdapter: ApiAdapter = {
  api: 'chat/completions',
  restoreToolCalls: (body) =>
    Array.isArray(body.messages) ? { ...body, messages: body.messages.flatMap(restoreMessage) } : body,
  getHistory: ({ messages }) => filterObjects(messages),
  listCalledNames: ({ tool_calls }) => filterObjects(tool_calls).map(getToolName),
  toFunctionTool: (name, definition) => ({
    type: 'function',
    function: { name, description: definition.description, parameters: getParametersSchema(definition) },
  }),
  toToolChoice: (name) => ({ type: 'function', function: { name } }),
  createErrorEvent: ({ code, message }) => ({
    data: JSON.stringify({ error: { message, type: code, param: null, code } }),
  }),
  createAccumulator(request, toolSet, writer) {
    if ((request.n ?? 1) === 1) return new CompletionAccumulator(request, toolSet, writer);
    const message = 'n must be 1 when the gateway runs tools, since each choice would run its own.';
    throw new ToolgateError('invalid_request', message, { param: 'n' });
  },
};
