import { ToolgateError } from '@toolgate/contracts';
import { filterObjects, type ApiAdapter } from '../api-adapter.ts';
import { getParametersSchema } from '../parameters-schema.ts';
import { getInputItems, restoreItem } from './items.ts';
import { ResponsesAccumulator } from './accumulator.ts';

export const responsesAdapter: ApiAdapter = {
  api: 'responses',
  restoreToolCalls(body) {
    if (!Array.isArray(body.input)) return body;
    const isStoredByProvider = Boolean(body.previous_response_id ?? body.conversation);
    return { ...body, input: body.input.flatMap((item) => restoreItem(item, isStoredByProvider)) };
  },
  getHistory: (body) => filterObjects(getInputItems(body)),
  listCalledNames: ({ type, name }) => (type === 'function_call' ? [name] : []),
  // The Responses API defaults to `strict: true`, whose rules few MCP schemas satisfy.
  toFunctionTool: (name, definition) => ({
    type: 'function',
    name,
    description: definition.description,
    parameters: getParametersSchema(definition),
    strict: false,
  }),
  toToolChoice: (name) => ({ type: 'function', name }),
  createErrorEvent: ({ code, message }, sequence_number) => ({
    event: 'error',
    data: JSON.stringify({ type: 'error', code, message, param: null, sequence_number }),
  }),
  createAccumulator(request, toolSet, writer) {
    if (request.background) {
      const message = 'The gateway runs tools only while the request is open, so background must be false.';
      throw new ToolgateError('invalid_request', message, { param: 'background' });
    }
    // A turn with both gateway and client calls would be stored by the provider without the outputs of the gateway
    // calls.
    const gatewayTools = toolSet.values().filter(({ runsInGateway }) => runsInGateway);
    const mayMix = filterObjects(request.tools).length > gatewayTools.toArray().length && request.store !== false;
    const parallel_tool_calls = request.parallel_tool_calls ?? (mayMix ? false : undefined);
    return new ResponsesAccumulator({ ...request, parallel_tool_calls }, toolSet, writer);
  },
};
