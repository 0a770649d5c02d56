import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import { MIMEType } from 'node:util';
import type { JsonObject } from '@toolgate/json';
import type { OutboundResponse } from '../../http-client/http-client.service.ts';

const MAX_ERROR_LENGTH = 8_000;
/** A model needs these headers to paginate, locate a created resource or schedule a retry. */
const REPORTED_HEADERS = ['location', 'link', 'retry-after'];
const TEXT_TYPE = /^text\/|json|xml$|yaml|javascript|urlencoded/;

/** Functions that redact a server's secrets in text. */
export interface Redactors {
  redactAll(text: string): string;
  /** Keeps the server's URL, so that links remain usable. */
  redactCredentials(text: string): string;
  /** Redacts only the token, so that response data is preserved. APIs echo the token in pagination links. */
  redactToken(text: string): string;
}

function parseContentType(header: string | string[] | undefined): { type?: string; charset?: string } {
  try {
    const { essence, params } = new MIMEType(String(header));
    return { type: essence, charset: params.get('charset') ?? undefined };
  } catch {
    return {};
  }
}

/** Undefined if `body` is binary or invalid in `charset`. JSON is not parsed, so large numbers keep their precision. */
function decodeText(body: Buffer, { type, charset }: ReturnType<typeof parseContentType>): string | undefined {
  if (type !== undefined && !TEXT_TYPE.test(type)) {
    const mayBeText = !/^(?:image|audio|video)\/|pdf$/.test(type);
    return mayBeText && isUtf8(body) && !body.includes(0) ? body.toString() : undefined;
  }
  try {
    return new TextDecoder(charset, { fatal: true }).decode(body);
  } catch {
    return undefined;
  }
}

function createBinaryBlock(body: Buffer, tool: string, mimeType = 'application/octet-stream'): JsonObject {
  const [kind] = mimeType.split('/');
  const data = body.toString('base64');
  if (kind === 'image' || kind === 'audio') return { type: kind, data, mimeType };
  return { type: 'resource', resource: { uri: `response:${tool}`, mimeType, blob: data } };
}

/**
 * Converts a response of any status to a tool result, so that a model can read the API's error and correct its call.
 */
export function toApiToolResult(
  { status, headers, body }: OutboundResponse,
  { tool, method }: { tool: string; method: string },
  redactors: Redactors,
): JsonObject {
  const media = parseContentType(headers['content-type']);
  const text = decodeText(body, media);
  const headerLines = REPORTED_HEADERS.flatMap((name) =>
    headers[name] ? redactors.redactCredentials(`${name}: ${String(headers[name])}`) : [],
  );
  const summary = [`HTTP ${status} ${STATUS_CODES[status] ?? ''}`.trim(), ...headerLines].join('\n');
  if (status >= 400) {
    const detail = redactors
      .redactAll(text ?? '')
      .slice(0, MAX_ERROR_LENGTH)
      .toWellFormed();
    return { content: [{ type: 'text', text: detail ? `${summary}\n\n${detail}` : summary }], isError: true };
  }
  const content: JsonObject[] = [];
  if (body.length > 0 && status < 300)
    content.push(
      text === undefined
        ? createBinaryBlock(body, tool, media.type)
        : { type: 'text', text: redactors.redactToken(text) },
    );
  if (content.length === 0 || headerLines.length > 0) content.push({ type: 'text', text: summary });
  // A redirect is a valid result for GET and HEAD. For other methods it means that the request did not run, unless it
  // is 303.
  return { content, isError: status >= 300 && status !== 303 && method !== 'GET' && method !== 'HEAD' };
}
