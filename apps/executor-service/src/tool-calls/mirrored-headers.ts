import { ToolgateError } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/json';
import type { HeaderMap } from '../http-client/forwarded-headers.ts';
import {
  decodeHeaderValue,
  listMirroredArguments,
  getMirroredValue,
  buildParamHeaders,
  type MirroredArgument,
} from '../upstreams/mcp/transports/mcp-headers.ts';

const mirroredBySchema = new WeakMap<JsonObject, MirroredArgument[]>();

/**
 * Builds the `mcp-param-*` headers from `toolArguments`. `receivedHeaders`, the client's own, must match the arguments,
 * because a proxy in front of the gateway may have relied on them.
 */
export function buildMirroredHeaders(
  inputSchema: JsonObject,
  toolArguments: JsonObject,
  receivedHeaders: HeaderMap | undefined,
): HeaderMap | undefined {
  const mirroredArguments = mirroredBySchema.getOrInsertComputed(inputSchema, listMirroredArguments);
  if (mirroredArguments.length === 0) return undefined;
  for (const argument of receivedHeaders ? mirroredArguments : []) {
    const [value, header] = [getMirroredValue(argument, toolArguments), receivedHeaders?.[argument.header]];
    if (value === undefined || (header !== undefined && decodeHeaderValue(header) === value)) continue;
    const message = `The ${argument.header} header is missing, or does not match the argument ${argument.path.join('.')}.`;
    throw new ToolgateError('invalid_request', message, { param: 'headers' });
  }
  return buildParamHeaders(mirroredArguments, toolArguments);
}
