import type { HttpBody } from '@toolgate/contracts/catalog';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { lookup } from 'mime-types';
import { z } from 'zod';
import {
  stringifyValue,
  createArgumentError,
  normalizeParameterName,
  serializeHeader,
  isPresent,
  joinPairs,
  METHOD_OVERRIDE,
  serializePairs,
} from './styles.ts';

const BASE64 = /^[\w+/\r\n-]*={0,2}$/;

const FileSchema = z.object({
  filename: z.string().optional(),
  content_type: z.string().optional(),
  text: z.string().optional(),
  base64: z.string().optional(),
});

export interface EncodedBody {
  contentType: string;
  content: string | Buffer;
}

/** `Buffer.from` silently skips invalid characters, which would corrupt the content. */
function decodeBase64(argument: string, value: unknown): Buffer<ArrayBuffer> {
  if (typeof value === 'string' && BASE64.test(value.trimEnd())) return Buffer.from(value, 'base64');
  throw createArgumentError(argument, 'must be in base64');
}

function createFile(name: string, value: unknown, declaredType: string | undefined): File {
  const { filename = name, content_type, text, base64 } = FileSchema.safeParse(value).data ?? {};
  if ((text === undefined) === (base64 === undefined))
    throw createArgumentError(name, 'must have either `text` or `base64`');
  const type = content_type ?? declaredType ?? (lookup(filename) || 'application/octet-stream');
  return new File([text ?? decodeBase64(name, base64)], filename, { type });
}

function assertNoMethodOverride(names: string[]): void {
  const name = names.find((each) => normalizeParameterName(each) === METHOD_OVERRIDE);
  if (name !== undefined) throw createArgumentError('body', `cannot set '${name}'`);
}

function listFields(value: unknown): [string, unknown][] {
  if (!isJsonObject(value)) throw createArgumentError('body', 'must be an object');
  return Object.entries(value as JsonObject).filter(([, item]) => isPresent(item));
}

function isJsonType(contentType = ''): boolean {
  return /[/+]json\s*(?:;|$)/i.test(contentType);
}

/** An object field without an explicit `style` is encoded as JSON, as OpenAPI specifies. */
function encodeForm(value: unknown, { fields }: HttpBody): string {
  const pairs = listFields(value).flatMap(([name, item]) => {
    const field = fields?.find((candidate) => candidate.name === name);
    const hasStyle = field?.style !== undefined || field?.explode !== undefined;
    return serializePairs(
      name,
      item,
      hasStyle ? field : { style: isJsonObject(item) || isJsonType(field?.contentType) ? 'json' : 'form' },
    );
  });
  assertNoMethodOverride(pairs.map(([name]) => name));
  return joinPairs(pairs);
}

async function encodeMultipart(value: unknown, { fields }: HttpBody): Promise<EncodedBody> {
  const form = new FormData();
  for (const [name, items] of listFields(value)) {
    const field = fields?.find((candidate) => candidate.name === name);
    const type = field?.contentType;
    if (field?.file) {
      for (const item of [items].flat()) form.append(name, createFile(name, item, type));
    } else if (field?.explode === false) {
      form.append(name, serializeHeader(items, field));
    } else if (type === undefined || type === 'text/plain') {
      for (const item of [items].flat()) form.append(name, stringifyValue(item));
    } else {
      // Only a file part of FormData has a Content-Type. With an empty name, it has no `filename`.
      const texts = isJsonType(type) ? [JSON.stringify(items)] : [items].flat().map(stringifyValue);
      for (const text of texts) form.append(name, new File([text], '', { type }));
    }
  }
  const encoded = new Response(form);
  return { contentType: encoded.headers.get('content-type') ?? '', content: Buffer.from(await encoded.arrayBuffer()) };
}

export async function encodeBody(value: unknown, body: HttpBody): Promise<EncodedBody> {
  const contentType = body.mediaType;
  if (isJsonObject(value)) assertNoMethodOverride(Object.keys(value));
  switch (body.kind) {
    case 'json':
      return { contentType, content: JSON.stringify(value) };
    case 'form':
      return { contentType, content: encodeForm(value, body) };
    case 'multipart':
      return encodeMultipart(value, body);
    case 'text':
      return { contentType, content: stringifyValue(value) };
    case 'binary':
      return { contentType, content: decodeBase64('body', value) };
  }
}
