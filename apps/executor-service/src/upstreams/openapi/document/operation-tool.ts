import {
  getHttpAnnotations,
  normalizeHeaderName,
  HTTP_BINDING,
  isReservedHeader,
  hasDotSegment,
  listPathVariables,
  type HttpBinding,
  type HttpMethod,
  type HttpParameter,
  type ToolDefinition,
} from '@toolgate/contracts/catalog';
import type { JsonObject } from '@toolgate/json';
import { writeSchemas } from './input-schema.ts';
import { chooseBody, getSerialization } from './operation-body.ts';
import { dereferenceObject, toArray, toObject, toDescription, toText, type ApiDocument } from './parse-document.ts';

const MAX_DESCRIPTION_LENGTH = 4_000;
const PARAMETER_LOCATIONS = new Set<unknown>(['path', 'query', 'header', 'cookie']);

export interface Operation {
  name: string;
  method: HttpMethod;
  path: string;
  pathItem: JsonObject;
  fields: JsonObject;
  origin: HttpBinding['origin'];
}

export interface ToolOptions {
  schemaCharacters: number;
  /** The normalized names of the parameters that the server's settings supply. They are omitted from `inputSchema`. */
  fixed: { header: string[]; query: string[] };
  sendsApiKey: boolean;
}

interface Argument {
  name: string;
  schema: unknown;
  description: string | undefined;
  required: boolean;
}

type ApiKey = NonNullable<HttpBinding['apiKey']>;

/** Lists the API key schemes: first those that the operation requires, then all that the document declares. */
function listApiKeys(document: ApiDocument, { security = document.root.security }: JsonObject): ApiKey[] {
  const schemes = toObject(toObject(document.root.components).securitySchemes);
  const required = toArray(security).flatMap((requirement) => Object.keys(toObject(requirement)));
  return [...required, ...Object.keys(schemes)].flatMap((id) => {
    const { type, name, in: location } = dereferenceObject(document, schemes[id]);
    const isKey =
      type === 'apiKey' && typeof name === 'string' && PARAMETER_LOCATIONS.has(location) && location !== 'path';
    return isKey ? [{ name, in: location as ApiKey['in'] }] : [];
  });
}

/** Operation parameters override path item parameters. Undeclared path variables, which are common, are added. */
function listParameters(document: ApiDocument, { path, pathItem, fields }: Operation): JsonObject[] {
  const variables = listPathVariables(path);
  const declared = [...toArray(pathItem.parameters), ...toArray(fields.parameters)]
    .map((parameter) => dereferenceObject(document, parameter))
    .map((parameter): JsonObject => ({ ...parameter, name: toText(parameter.name) }))
    .filter(
      ({ name, in: location }) =>
        name && PARAMETER_LOCATIONS.has(location) && (location !== 'path' || variables.includes(name as string)),
    );
  const implied = variables.map((name): JsonObject => ({ name, in: 'path' }));
  const byLocation = new Map([...implied, ...declared].map((each) => [JSON.stringify([each.in, each.name]), each]));
  return [...byLocation.values()];
}

function isSetByConfig(name: string, location: string, apiKey: ApiKey | undefined, { fixed }: ToolOptions): boolean {
  if (apiKey?.in === location && normalizeHeaderName(apiKey.name) === normalizeHeaderName(name)) return true;
  if (location === 'query') return fixed.query.includes(normalizeHeaderName(name));
  return location === 'header' && (isReservedHeader(name) || fixed.header.includes(normalizeHeaderName(name)));
}

/** Returns a JSON media type if the operation's success response has one. */
function getAcceptHeader(document: ApiDocument, { responses }: JsonObject): string | undefined {
  const [, success] = Object.entries(toObject(responses)).find(([status]) => status.startsWith('2')) ?? [];
  try {
    const offered = Object.keys(toObject(dereferenceObject(document, success).content));
    return offered.includes('application/json') ? 'application/json' : offered.find((type) => type.endsWith('json'));
  } catch {
    // An invalid `$ref` in a response does not make the operation unusable.
    return undefined;
  }
}

function buildDescription({ method, path, fields }: Operation): string {
  const [summary, details] = [toText(fields.summary), toDescription(fields.description)];
  const text = [summary && details?.startsWith(summary) ? undefined : summary, details].filter(Boolean).join('\n\n');
  const full = `${fields.deprecated === true ? 'Deprecated. ' : ''}${text || `${method} ${path}`}`;
  return full.length > MAX_DESCRIPTION_LENGTH ? `${full.slice(0, MAX_DESCRIPTION_LENGTH).toWellFormed()}...` : full;
}

function buildInputSchema(document: ApiDocument, toolArguments: Argument[], characters: number): JsonObject {
  const sources = toolArguments.map(({ schema }) => schema);
  const schemas = writeSchemas(document, sources, characters);
  const properties = toolArguments.map(({ name, description }, index): [string, unknown] => [
    name,
    { ...schemas[index], ...(description && { description }) },
  ]);
  const required = toolArguments.filter((argument) => argument.required).map(({ name }) => name);
  return {
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    // An argument without a parameter would be dropped silently.
    additionalProperties: false,
  };
}

/** As in LiteLLM, each parameter is an argument and the request's body is `body`. Throws with the reason if it cannot be a tool. */
export function createToolDefinition(
  document: ApiDocument,
  operation: Operation,
  options: ToolOptions,
): ToolDefinition {
  const { name, method, path, fields, origin } = operation;
  if (!path.startsWith('/') || hasDotSegment(path)) throw new Error('its path would escape the base URL');
  const apiKey = options.sendsApiKey ? listApiKeys(document, fields)[0] : undefined;
  const requestBody = dereferenceObject(document, fields.requestBody);
  const selectedBody =
    method === 'GET' || method === 'HEAD' ? undefined : chooseBody(document, toObject(requestBody.content));

  const usedNames = new Set(selectedBody ? ['body'] : []);
  const toolArguments: Argument[] = [];
  const parameters: HttpParameter[] = [];
  for (const declared of listParameters(document, operation)) {
    const [parameterName, location] = [declared.name as string, declared.in as HttpParameter['in']];
    if (isSetByConfig(parameterName, location, apiKey, options)) continue;
    let argument = parameterName;
    while (usedNames.has(argument)) argument = `${location}_${argument}`;
    usedNames.add(argument);
    const [[mediaType, media] = []] = Object.entries(toObject(declared.content));
    const slashes = location === 'path' && (declared['x-multi-segment'] === true || declared.allowReserved === true);
    parameters.push({
      argument,
      name: parameterName,
      in: location,
      ...(mediaType?.includes('json') ? { style: 'json' } : getSerialization(declared)),
      ...(slashes && { slashes }),
    });
    toolArguments.push({
      name: argument,
      schema: declared.schema ?? toObject(media).schema,
      description: toDescription(declared.description),
      required: location === 'path' || declared.required === true,
    });
  }
  if (selectedBody) {
    const isJson = selectedBody.body.kind !== 'text' && selectedBody.body.kind !== 'binary';
    const description = isJson ? toDescription(requestBody.description) : undefined;
    toolArguments.push({
      name: 'body',
      schema: selectedBody.schema,
      description,
      required: requestBody.required === true,
    });
  }

  const body = selectedBody && { ...selectedBody.body, argument: 'body' };
  const binding: HttpBinding = {
    method,
    path,
    parameters,
    body,
    accept: getAcceptHeader(document, fields),
    apiKey,
    origin,
  };
  return {
    name,
    title: toText(fields.summary)?.slice(0, 200).toWellFormed(),
    description: buildDescription(operation),
    inputSchema: buildInputSchema(document, toolArguments, options.schemaCharacters),
    annotations: getHttpAnnotations(method, path, toText(fields.operationId)),
    _meta: { [HTTP_BINDING]: binding },
  };
}
