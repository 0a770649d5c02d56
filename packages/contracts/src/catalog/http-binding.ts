import { unescape } from 'node:querystring';
import { z } from 'zod';

/** The key in a tool's `_meta` that holds its binding. The catalog stores and pins it, and shows it only to admins. */
export const HTTP_BINDING = 'toolgate/http';

export const HttpMethodSchema = z.enum(['GET', 'HEAD', 'OPTIONS', 'POST', 'PUT', 'PATCH', 'DELETE']);
export type HttpMethod = z.infer<typeof HttpMethodSchema>;

const SerializationSchema = z.object({
  style: z.string().optional().describe("One of OpenAPI's styles, `tabDelimited` or `json`"),
  explode: z.boolean().optional(),
});
export type Serialization = z.infer<typeof SerializationSchema>;

const ParameterSchema = SerializationSchema.extend({
  argument: z.string(),
  name: z.string(),
  in: z.enum(['path', 'query', 'header', 'cookie']),
  slashes: z.boolean().optional().describe('The value of this path parameter may hold `/`'),
});
export type HttpParameter = z.infer<typeof ParameterSchema>;

const BodySchema = z.object({
  mediaType: z.string(),
  kind: z.enum(['json', 'form', 'multipart', 'text', 'binary']),
  argument: z.string().optional().describe('When unset, the body is every argument that is not a parameter'),
  fields: z
    .array(
      SerializationSchema.extend({
        name: z.string(),
        file: z.boolean().optional(),
        contentType: z.string().optional(),
      }),
    )
    .optional()
    .describe('The fields of a form that are not written the default way'),
});
export type HttpBody = z.infer<typeof BodySchema>;

/** Maps a tool's arguments to an HTTP request. It is stored with the tool, so a call never loads the OpenAPI document. */
export const HttpBindingSchema = z.object({
  method: HttpMethodSchema,
  path: z.string(),
  parameters: z.array(ParameterSchema),
  body: BodySchema.optional(),
  accept: z.string().optional(),
  registered: z.boolean().optional().describe('It was registered by API, so no listing changes it'),
  apiKey: z.object({ name: z.string(), in: z.enum(['query', 'header', 'cookie']) }).optional(),
  origin: z
    .object({ url: z.string(), source: z.string().describe('A hash of the `spec_path` that named it') })
    .optional()
    .describe("The document's own address for the API, on a server with no `url`"),
});
export type HttpBinding = z.infer<typeof HttpBindingSchema>;

export const PATH_VARIABLE = /\{([^{}]+)\}/g;

export function listPathVariables(path: string): string[] {
  return [...new Set(Array.from(path.matchAll(PATH_VARIABLE), ([, name = '']) => name))];
}

/** The segments of `path` as seen by a server that decodes it twice or treats `\` as `/`. */
export function listPossibleSegments(path: string): string[] {
  return unescape(unescape(path)).split(/[/\\]/);
}

/** Servlet containers read `..;x` as `..`, and URL parsers drop tabs and line breaks. */
export function hasDotSegment(path: string): boolean {
  return listPossibleSegments(path).some((segment) => /^\.\.?\s*(?:;|$)|\p{Cc}/u.test(segment));
}

const RESERVED_HEADER =
  /^(?:host|connection|keep-alive|te|trailer|upgrade|expect|transfer-encoding|accept(?:-encoding)?|content-(?:length|type|encoding)|authorization|cookie|forwarded|x-real-ip|x-(?:original|rewrite)-ur[il]|x-(?:http-)?method(?:-override)?|(?:proxy|x-forwarded)-.*)$/;

/** CGI-style servers treat `X_Tenant` and `x-tenant` as the same header. */
export function normalizeHeaderName(name: string): string {
  return name.toLowerCase().replaceAll('_', '-');
}

/** No argument may set a header that frames, routes or authenticates the request. */
export function isReservedHeader(name: string): boolean {
  return !/^[\w!#$%&'*+.^`|~-]+$/.test(name) || RESERVED_HEADER.test(normalizeHeaderName(name));
}

export function isHttpApi(server: { spec_path?: string; http_api?: boolean }): boolean {
  return server.spec_path !== undefined || server.http_api === true;
}

export function isHttpUrl(specPath: string): boolean {
  return /^https?:\/\//i.test(specPath);
}
