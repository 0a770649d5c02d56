export { toJsonSchema, type JsonSchema } from './json-schema.ts';
export { createOpenApiDocument } from './openapi.ts';
