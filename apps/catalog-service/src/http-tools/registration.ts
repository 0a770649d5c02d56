import { ToolgateError } from '@toolgate/contracts';
import {
  getHttpAnnotations,
  HTTP_BINDING,
  listPathVariables,
  type HttpBinding,
  type HttpParameter,
  type HttpTool,
  type HttpToolView,
  type ToolDefinition,
} from '@toolgate/contracts/catalog';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { Tool } from '../model/tool.ts';

const MEDIA_TYPES = { json: 'application/json', form: 'application/x-www-form-urlencoded' };

function createFieldError(param: string, problem: string): ToolgateError {
  return new ToolgateError('invalid_field', `${param}: ${problem}`, { param });
}

/**
 * Compiles `schema`, which detects errors that the meta-schema misses: an unresolved `$ref` or an invalid `pattern`.
 */
function validateInputSchema(schema: JsonObject, maxCharacters: number): void {
  const text = JSON.stringify(schema);
  if (text.length > maxCharacters) {
    const message = `input_schema has ${text.length} characters, and toolgate.http_apis.schema_characters is ${maxCharacters}.`;
    throw new ToolgateError('too_large', message, { param: 'input_schema' });
  }
  if (schema.type !== 'object') throw createFieldError('input_schema', 'its `type` must be "object"');
  const Validator = String(schema.$schema).includes('draft-07') ? Ajv : Ajv2020;
  try {
    new Validator({
      strict: false,
      validateFormats: false,
      inlineRefs: false,
      logger: false,
      code: { optimize: false },
    }).compile(JSON.parse(text) as JsonObject);
  } catch (error) {
    throw createFieldError('input_schema', (error as Error).message);
  }
}

function buildParameters({ path, query, headers, input_schema }: HttpTool, hasBody: boolean): HttpParameter[] {
  const declared = new Set(Object.keys(isJsonObject(input_schema.properties) ? input_schema.properties : {}));
  const required = new Set((input_schema.required ?? []) as string[]);
  const locations = new Map<string, HttpParameter['in']>();
  const lists = [
    ['path', 'path', listPathVariables(path)],
    ['query', 'query', query],
    ['headers', 'header', headers],
  ] as const;
  for (const [field, location, names] of lists) {
    for (const name of names) {
      if (!declared.has(name)) throw createFieldError(field, `'${name}' is not among the properties of input_schema`);
      if (locations.has(name)) throw createFieldError(field, `'${name}' already goes in the ${locations.get(name)}`);
      if (location === 'path' && !required.has(name))
        throw createFieldError(field, `'${name}' must be required in input_schema`);
      locations.set(name, location);
    }
  }
  if (!hasBody) for (const name of declared) if (!locations.has(name)) locations.set(name, 'query');
  return [...locations].map(([name, location]) => ({ argument: name, name, in: location }));
}

export function buildRegisteredDefinition(
  tool: HttpTool,
  maxCharacters: number,
): { definition: ToolDefinition; binding: HttpBinding } {
  const { name, description, method, path, input_schema } = tool;
  validateInputSchema(input_schema, maxCharacters);
  const hasBody = method === 'POST' || method === 'PUT' || method === 'PATCH';
  const binding: HttpBinding = {
    method,
    path,
    parameters: buildParameters(tool, hasBody),
    ...(hasBody && { body: { kind: tool.body, mediaType: MEDIA_TYPES[tool.body] } }),
    registered: true,
  };
  // Without a request body, an undeclared argument could not be sent.
  const inputSchema = hasBody ? input_schema : { ...input_schema, additionalProperties: false };
  const definition = {
    name,
    description,
    inputSchema,
    annotations: getHttpAnnotations(method, path, name),
    _meta: { [HTTP_BINDING]: binding },
  };
  return { definition, binding };
}

/** Returns an empty array for a tool from an OpenAPI document. */
export function toRegisteredToolViews({ name: tool_name, upstream, binding, pending }: Tool): HttpToolView[] {
  if (!binding?.registered) return [];
  const { method, path, parameters, body } = binding;
  const listParameterNames = (location: HttpParameter['in']): string[] =>
    parameters.filter((each) => each.in === location).map(({ name }) => name);
  return [
    {
      name: upstream.name,
      description: upstream.description ?? '',
      method,
      path,
      input_schema: upstream.inputSchema,
      query: listParameterNames('query'),
      headers: listParameterNames('header'),
      body: body?.kind === 'form' ? 'form' : 'json',
      tool_name,
      pending,
    },
  ];
}
