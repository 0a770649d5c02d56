import type { HttpRoute } from '../operation.ts';
import { HTTP_OPERATIONS, type HttpOperation } from '../api/index.ts';
import { z } from 'zod';
import { toJsonSchema, type JsonSchema } from './json-schema.ts';

const PATH_PARAMETER = /:(\w+)/g;

const ACCESS_DESCRIPTIONS: Partial<Record<string, string>> = {
  admin: 'Needs a proxy admin.',
  viewer: 'Needs a proxy admin or admin viewer.',
};

const ErrorResponseSchema = z.union([
  z.object({ error: z.object({ message: z.string(), type: z.string(), param: z.string(), code: z.string() }) }),
  z.object({ detail: z.union([z.string(), z.object({ error: z.string(), message: z.string().optional() })]) }),
]);

function createJsonContent(schema: JsonSchema): object {
  return { 'application/json': { schema } };
}

function createErrorResponse(schema: z.ZodType): object {
  return {
    description:
      "An error. Toolgate's own have LiteLLM's shape for the route, and a stable code in the header `x-toolgate-error`.",
    content: createJsonContent(toJsonSchema(schema, 'output')),
  };
}

/** The gateway merges path, query and body into one request; this puts each field where callers usually send it. */
function describeRequest(request: JsonSchema, { method, path }: HttpRoute): object {
  const { properties = {}, required = [] } = request;
  const inPath = [...path.matchAll(PATH_PARAMETER)].map(([, name]) => name ?? '');
  const rest = Object.entries(properties).filter(([name]) => !inPath.includes(name));
  const parameters = inPath.map((name) => ({
    name,
    in: 'path',
    required: true,
    schema: properties[name] ?? { type: 'string' },
  }));
  if (method === 'GET' || method === 'DELETE') {
    const query = rest.map(([name, schema]) => ({ name, in: 'query', required: required.includes(name), schema }));
    return { parameters: [...parameters, ...query] };
  }
  const body = request.properties
    ? { ...request, properties: Object.fromEntries(rest), required: required.filter((name) => !inPath.includes(name)) }
    : request;
  return { parameters, requestBody: { required: true, content: createJsonContent(body) } };
}

function describeOperation(operation: HttpOperation, route: HttpRoute, index: number): object {
  const response = toJsonSchema(operation.response, 'output');
  const group = operation.name.split('.')[0];
  return {
    operationId: index === 0 ? operation.name : `${operation.name}.${index + 1}`,
    summary: operation.summary,
    description: ACCESS_DESCRIPTIONS[operation.access ?? 'key'],
    tags: [group],
    ...describeRequest(toJsonSchema(operation.request, 'input'), route),
    responses: {
      [route.status ?? 200]: {
        description: 'Success',
        content: response.type === 'null' ? undefined : createJsonContent(response),
      },
      default: route.relayedErrors
        ? createErrorResponse(z.union([ErrorResponseSchema, route.relayedErrors]))
        : { $ref: '#/components/responses/Error' },
    },
  };
}

export function createOpenApiDocument(version: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const operation of HTTP_OPERATIONS) {
    for (const [index, route] of (operation.http ?? []).entries()) {
      const path = route.path.replaceAll(PATH_PARAMETER, '{$1}');
      (paths[path] ??= {})[route.method.toLowerCase()] = describeOperation(operation, route, index);
    }
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Toolgate', version, description: 'The HTTP API. MCP clients connect to `/mcp`.' },
    security: [{ key: [] }],
    paths,
    components: {
      securitySchemes: { key: { type: 'http', scheme: 'bearer' } },
      responses: {
        Error: createErrorResponse(ErrorResponseSchema),
      },
    },
  };
}
