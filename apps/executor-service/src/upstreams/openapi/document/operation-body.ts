import type { HttpBody, Serialization } from '@toolgate/contracts/catalog';
import type { JsonObject } from '@toolgate/json';
import { ITEM_STYLE } from './collection-formats.ts';
import { isBinary } from './input-schema.ts';
import { dereferenceObject, toArray, toObject, toText, type ApiDocument } from './parse-document.ts';

/** In order of preference. */
const KINDS: [HttpBody['kind'], RegExp][] = [
  ['json', /^application\/json\b(?!-)/i],
  ['json', /^[^;]*[/+]json\s*(?:;|$)|^(?:\*|application)\/\*/i],
  ['form', /^application\/x-www-form-urlencoded/i],
  ['multipart', /^multipart\/form-data/i],
  ['text', /^text\/|xml|yaml|ndjson|jsonl|graphql|sql/i],
  ['binary', /./],
];

const FILE_SCHEMA = {
  type: 'object',
  properties: {
    filename: { type: 'string' },
    content_type: { type: 'string' },
    text: { type: 'string', description: 'The content of a text file' },
    base64: { type: 'string', description: 'The content of any other file' },
  },
  additionalProperties: false,
};

/** RFC 6902. */
const JSON_PATCH_SCHEMA = {
  type: 'array',
  items: {
    type: 'object',
    properties: {
      op: { enum: ['add', 'remove', 'replace', 'move', 'copy', 'test'] },
      path: { type: 'string' },
      from: { type: 'string' },
      value: {},
    },
    required: ['op', 'path'],
  },
};

export interface OperationBody {
  body: HttpBody;
  schema: unknown;
}

export function getSerialization({ style, explode }: JsonObject): Serialization {
  return { style: toText(style), explode: typeof explode === 'boolean' ? explode : undefined };
}

/** Copies a multipart schema, replacing each binary property with `FILE_SCHEMA` and adding its name to `files`. */
function replaceFileSchemas(
  document: ApiDocument,
  source: unknown,
  files: Set<string>,
  ancestors: unknown[] = [],
): unknown {
  if (ancestors.includes(source)) return {};
  const schema = dereferenceObject(document, source);
  const properties = Object.entries(toObject(schema.properties)).map(([name, value]): [string, unknown] => {
    const property = dereferenceObject(document, value);
    const isList = isBinary(dereferenceObject(document, property.items));
    if (!isList && !isBinary(property)) return [name, value];
    files.add(name);
    return [
      name,
      { ...(isList ? { type: 'array', items: FILE_SCHEMA } : FILE_SCHEMA), description: property.description },
    ];
  });
  const parts = ['allOf', 'anyOf', 'oneOf'].map((keyword): [string, unknown] => [
    keyword,
    toArray(schema[keyword]).map((part) => replaceFileSchemas(document, part, files, [...ancestors, source])),
  ]);
  return { ...schema, ...Object.fromEntries(parts), properties: Object.fromEntries(properties) };
}

type BodyField = NonNullable<HttpBody['fields']>[number];

/** How each field of a form or multipart body is encoded, where the document says so. */
function getFieldEncodings(document: ApiDocument, media: JsonObject): Map<string, BodyField> {
  const fields = new Map<string, BodyField>();
  for (const [name, encoding] of Object.entries(toObject(media.encoding))) {
    const contentType = toText(toObject(encoding).contentType);
    // A list or wildcard of media types cannot be sent as a Content-Type.
    const isConcrete = contentType !== undefined && !/[*,]/.test(contentType);
    fields.set(name, { name, ...getSerialization(toObject(encoding)), ...(isConcrete && { contentType }) });
  }
  for (const [name, property] of Object.entries(toObject(dereferenceObject(document, media.schema).properties))) {
    const style = toText(toObject(toObject(property).items)[ITEM_STYLE]);
    if (style) fields.set(name, { name, style, explode: false });
  }
  return fields;
}

/** Kubernetes declares one object schema for every patch format, although a JSON Patch is an array. */
function isMisdeclaredJsonPatch(document: ApiDocument, mediaType: string, media: JsonObject): boolean {
  return /json-patch\+json/i.test(mediaType) && dereferenceObject(document, media.schema).type === 'object';
}

function createOperationBody(
  document: ApiDocument,
  kind: HttpBody['kind'],
  mediaType: string,
  media: JsonObject,
): OperationBody {
  switch (kind) {
    case 'json':
      return {
        body: { kind, mediaType: mediaType.includes('*') ? 'application/json' : mediaType },
        schema: isMisdeclaredJsonPatch(document, mediaType, media) ? JSON_PATCH_SCHEMA : media.schema,
      };
    case 'form': {
      const fields = [...getFieldEncodings(document, media).values()];
      return { body: { kind, mediaType, fields }, schema: media.schema ?? { type: 'object' } };
    }
    case 'multipart': {
      const files = new Set<string>();
      const schema = replaceFileSchemas(document, media.schema ?? { type: 'object' }, files);
      const fields = getFieldEncodings(document, media);
      for (const name of files) fields.set(name, { ...fields.get(name), name, file: true });
      return { body: { kind, mediaType, fields: [...fields.values()] }, schema };
    }
    case 'text':
      return {
        body: { kind, mediaType: mediaType.includes('*') ? 'text/plain' : mediaType },
        schema: { type: 'string', description: `The content, as ${mediaType}` },
      };
    case 'binary':
      return {
        body: { kind, mediaType: mediaType.includes('*') ? 'application/octet-stream' : mediaType },
        schema: { type: 'string', description: `The content (${mediaType}), in base64` },
      };
  }
}

/** Selects the media type in `content` that comes first in `KINDS`. */
export function chooseBody(document: ApiDocument, content: JsonObject): OperationBody | undefined {
  const candidates = KINDS.flatMap(([kind, pattern]) =>
    Object.keys(content)
      .filter((mediaType) => pattern.test(mediaType))
      .map((mediaType) => {
        const media = toObject(content[mediaType]);
        const isFile =
          kind === 'json' && mediaType.includes('*') && isBinary(dereferenceObject(document, media.schema));
        return { kind: isFile ? ('binary' as const) : kind, mediaType, media };
      }),
  );
  const bodies = candidates.map(({ kind, mediaType, media }) => createOperationBody(document, kind, mediaType, media));
  if (bodies[0]?.schema === JSON_PATCH_SCHEMA)
    return bodies.find(({ body }) => /merge-patch\+json/i.test(body.mediaType)) ?? bodies[0];
  const upload = bodies.find(({ body }) => body.fields?.some(({ file }) => file));
  // Only multipart can carry a form's files.
  return bodies[0]?.body.kind === 'form' ? (upload ?? bodies[0]) : bodies[0];
}
