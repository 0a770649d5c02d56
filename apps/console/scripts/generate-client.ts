// Generates the `Paths` type for openapi-fetch. openapi-typescript, the usual generator, needs the compiler API, which
// TypeScript 7 lacks.
import { mkdirSync, writeFileSync } from 'node:fs';
import { ERROR_CODES } from '@toolgate/contracts';
import { createOpenApiDocument } from '@toolgate/contracts/openapi';
import { compile, type JSONSchema } from 'json-schema-to-typescript';

interface Payload {
  content?: Record<string, { schema: JSONSchema }>;
}

interface Route {
  parameters: { name: string; in: 'path' | 'query'; required: boolean; schema: JSONSchema }[];
  requestBody?: Payload;
  responses: Record<string, Payload>;
}

/** The client throws an `Error` for every error response. */
const ERROR_RESPONSE: Payload = { content: { 'application/json': { schema: { tsType: 'Error' } } } };

function createObjectSchema(properties: Record<string, JSONSchema>, required = Object.keys(properties)): JSONSchema {
  return { type: 'object', properties, required };
}

function mapValues<From>(record: Record<string, From>, map: (value: From) => JSONSchema): JSONSchema {
  return createObjectSchema(Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value)])));
}

function toPayloadSchema({ content = {} }: Payload): JSONSchema {
  return createObjectSchema({ content: mapValues(content, ({ schema }) => schema) });
}

function toParametersSchema(parameters: Route['parameters']): JSONSchema {
  const locations = Object.entries(Object.groupBy(parameters, (parameter) => parameter.in)).map(([location, group]) => {
    const required = group.filter((parameter) => parameter.required).map(({ name }) => name);
    return {
      place: location,
      required,
      type: createObjectSchema(
        Object.fromEntries(group.map((parameter) => [parameter.name, parameter.schema])),
        required,
      ),
    };
  });
  return createObjectSchema(
    Object.fromEntries(locations.map(({ place: location, type }) => [location, type])),
    locations.filter(({ required }) => required.length > 0).map(({ place: location }) => location),
  );
}

function toRouteSchema({ parameters, requestBody, responses }: Route): JSONSchema {
  return createObjectSchema({
    ...(parameters.length > 0 && { parameters: toParametersSchema(parameters) }),
    ...(requestBody && { requestBody: toPayloadSchema(requestBody) }),
    responses: mapValues({ ...responses, default: ERROR_RESPONSE }, toPayloadSchema),
  });
}

// The JSON round trip yields the same document that /openapi.json serves.
const { paths } = JSON.parse(JSON.stringify(createOpenApiDocument('0'))) as {
  paths: Record<string, Record<string, Route>>;
};
const source = await compile(
  mapValues(paths, (routes) => mapValues(routes, toRouteSchema)),
  'Paths',
  { additionalProperties: false, ignoreMinAndMaxItems: true, bannerComment: '// Generated from the OpenAPI document.' },
);

const outputDirectory = new URL('../src/generated/', import.meta.url);
mkdirSync(outputDirectory, { recursive: true });
// openapi-fetch needs numeric status keys, and treats `string & {}` as an object type.
writeFileSync(
  new URL('paths.ts', outputDirectory),
  source.replaceAll(/^(\s+)"(2\d\d)":/gm, '$1$2:').replaceAll(' & {}', ''),
);
// Written as JSON, because importing `ERROR_CODES` would bundle every zod schema.
writeFileSync(new URL('error-meanings.json', outputDirectory), JSON.stringify(ERROR_CODES));
