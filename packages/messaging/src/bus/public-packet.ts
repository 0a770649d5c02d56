import {
  checkJsonLimits,
  decodeRequestText,
  LARGE_REQUEST_BYTES,
  parseRequestText,
  ToolgateError,
  type RequestLimits,
} from '@toolgate/contracts';
import { isJsonObject } from '@toolgate/json';
import type { Packet } from './transport.ts';

/** Parsing more values than this can take milliseconds, so it waits for authentication and a fair turn. */
const MAX_EAGER_VALUES = 500;
const HEADER_FIELDS = ['key', 'requestId', 'traceparent'] as const;

function parsePacket(text: string): Packet {
  const packet = parseRequestText(text);
  if (!isJsonObject(packet)) throw new ToolgateError('invalid_request', 'Send a JSON object with `key` and `data`.');
  return { ...Object.fromEntries(HEADER_FIELDS.map((field) => [field, packet[field]])), data: packet.data };
}

/** Decodes a request from a public subject. Of a large one, only the header fields are parsed now. */
export function decodePublicPacket(bytes: Uint8Array, limits: RequestLimits): Packet {
  const text = decodeRequestText(bytes, limits);
  const sources = new Map<string, string>();
  const valueCount = checkJsonLimits(text, limits, (name, value) => sources.set(name, value));
  if (bytes.length <= LARGE_REQUEST_BYTES && valueCount <= MAX_EAGER_VALUES) return parsePacket(text);
  const packet: Packet = { parseData: () => parsePacket(decodeRequestText(bytes, limits)).data ?? {} };
  for (const field of HEADER_FIELDS) {
    const source = sources.get(`"${field}"`);
    if (source !== undefined) packet[field] = parseRequestText(source) as string;
  }
  return packet;
}
