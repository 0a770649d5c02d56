import { ToolgateError } from '@toolgate/contracts';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { findMissingCapability } from '../upstreams/mcp/capabilities.ts';

const INPUT_REQUEST_KEY = 'toolgate-confirmation';
const MAX_DISPLAYED_VALUE_LENGTH = 1_000;

/** Each string is truncated separately, so that a long value cannot hide the others from the user. */
function formatArguments(toolArguments: JsonObject): string {
  const truncateValue = (_name: string, value: unknown): unknown =>
    typeof value === 'string' && value.length > MAX_DISPLAYED_VALUE_LENGTH
      ? `${value.slice(0, MAX_DISPLAYED_VALUE_LENGTH)}... (${value.length - MAX_DISPLAYED_VALUE_LENGTH} more characters)`
      : value;
  return JSON.stringify(toolArguments, truncateValue);
}

/** Builds the `input_required` result that asks the user to confirm `tool`. */
export function createConfirmationRequest(
  tool: string,
  toolArguments: JsonObject,
  capabilities: JsonObject | undefined,
): JsonObject {
  const inputRequest = {
    method: 'elicitation/create',
    params: {
      mode: 'form',
      message: `Allow ${tool} to run with these arguments? ${formatArguments(toolArguments)}`,
      requestedSchema: { type: 'object', properties: {} },
    },
  };
  const requiredCapabilities = findMissingCapability(inputRequest, capabilities);
  if (!requiredCapabilities)
    return { resultType: 'input_required', inputRequests: { [INPUT_REQUEST_KEY]: inputRequest } };
  const message = `Tool ${tool} runs only after the user confirms it, and this client does not support elicitation. Call it from an MCP client that supports elicitation.`;
  throw new ToolgateError('capability_missing', message, { data: { requiredCapabilities } });
}

export function enforceConfirmation(tool: string, inputResponses: JsonObject | undefined): void {
  const response = inputResponses?.[INPUT_REQUEST_KEY];
  if (isJsonObject(response) && response.action === 'accept') return;
  throw new ToolgateError('tool_denied', `The user did not confirm ${tool}, so it did not run.`);
}
