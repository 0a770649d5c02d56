import type { FastifyRequest } from 'fastify';
import type { HttpCaller } from '../http/route-access.ts';
import { pickForwardableHeaders } from '../http/forwarded-headers.ts';

/** The caller, server scope and forwardable headers of a request. */
export interface ToolRequestContext {
  caller: HttpCaller;
  /** Servers or access groups that narrow the key's own. */
  scope?: string[];
  headers?: Record<string, string>;
}

/** `names` is a comma-separated scope from the path, which overrides the `x-mcp-servers` header. */
export function createToolRequestContext(
  { caller, headers }: Pick<FastifyRequest, 'caller' | 'headers'>,
  names?: string,
): ToolRequestContext {
  const listed = (names ?? (headers['x-mcp-servers'] as string | undefined))?.split(',');
  const scope = listed?.map((name) => name.trim()).filter(Boolean);
  return { caller, scope: scope?.length ? scope : undefined, headers: pickForwardableHeaders(headers, caller.key!) };
}
