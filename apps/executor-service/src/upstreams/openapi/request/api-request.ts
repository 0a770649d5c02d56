import { ToolgateError } from '@toolgate/contracts';
import {
  normalizeHeaderName,
  isReservedHeader,
  hasDotSegment,
  PATH_VARIABLE,
  listPossibleSegments,
  type HttpBinding,
  type HttpParameter,
} from '@toolgate/contracts/catalog';
import type { JsonObject } from '@toolgate/json';
import type { HeaderMap } from '../../../http-client/forwarded-headers.ts';
import type { OutboundRequest } from '../../../http-client/http-request-handle.ts';
import { encodeBody } from './request-body.ts';
import {
  createArgumentError,
  normalizeParameterName,
  serializeHeader,
  isPresent,
  joinPairs,
  METHOD_OVERRIDE,
  serializePairs,
  serializePath,
  type Pair,
} from './styles.ts';

/** The values that the server's settings add to every request. Arguments may not override or duplicate them. */
export interface Destination {
  base: URL;
  headers: HeaderMap;
  /** Already encoded. */
  query: string;
  /** Header names reserved for forwarding from the caller's request, even if the caller did not send them. */
  forwarded: string[];
}

interface BoundParameter extends HttpParameter {
  value: unknown;
}

function getArgument(toolArguments: JsonObject, name: string): unknown {
  return Object.hasOwn(toolArguments, name) ? toolArguments[name] : undefined;
}

/** Many servers decode `%2F` before routing, so a slash is rejected unless `parameter.slashes` is set. */
function encodePathParameter(parameter: BoundParameter): string {
  const text = serializePath(parameter.name, parameter.value, parameter);
  const segments = listPossibleSegments(text);
  if (hasDotSegment(text))
    throw createArgumentError(
      parameter.argument,
      'is a path parameter, so it cannot contain ".", ".." or a control character',
    );
  if (segments.length > 1 && !parameter.slashes)
    throw createArgumentError(parameter.argument, 'is one segment of a path, so it cannot contain a slash');
  if (text === '') throw createArgumentError(parameter.argument, 'is a path parameter, so it cannot be empty');
  return text;
}

function fillPath(template: string, boundParameters: BoundParameter[]): string {
  return template.replaceAll(PATH_VARIABLE, (_match, name: string) => {
    const parameter = boundParameters.find((candidate) => candidate.in === 'path' && candidate.name === name);
    if (!parameter) throw createArgumentError(name, 'is required');
    return encodePathParameter(parameter);
  });
}

/**
 * The keys of an exploded object become parameter names, and must not collide with `fixedNames` or another parameter.
 */
function collectPairs(
  location: 'query' | 'cookie',
  boundParameters: BoundParameter[],
  { parameters }: HttpBinding,
  fixedNames: string[],
): Pair[] {
  return boundParameters.flatMap((parameter) => {
    if (parameter.in !== location) return [];
    const ownName = normalizeParameterName(parameter.name);
    const others = parameters.filter((other) => other.in === location).map(({ name }) => normalizeParameterName(name));
    const usedNames = new Set([
      ...others.filter((name) => name !== ownName),
      ...fixedNames.map(normalizeParameterName),
      METHOD_OVERRIDE,
    ]);
    const pairs = serializePairs(parameter.name, parameter.value, parameter);
    const conflict = pairs.find(([name]) => usedNames.has(normalizeParameterName(name)));
    if (conflict) throw createArgumentError(parameter.argument, `cannot set '${conflict[0]}' in the ${location}`);
    return pairs;
  });
}

function buildHeaders(boundParameters: BoundParameter[], binding: HttpBinding, destination: Destination): HeaderMap {
  const headers: HeaderMap = { 'user-agent': 'toolgate', accept: binding.accept ?? '*/*' };
  for (const parameter of boundParameters) {
    if (parameter.in !== 'header') continue;
    const { argument, name } = parameter;
    const fixed = [...Object.keys(destination.headers), ...destination.forwarded].map(normalizeHeaderName);
    if (isReservedHeader(name) || fixed.includes(normalizeHeaderName(name)))
      throw createArgumentError(argument, `cannot set the header ${name}`);
    const text = serializeHeader(parameter.value, parameter);
    if (/[^\t -~]/.test(text)) throw createArgumentError(argument, 'is a header, so it must be one line of ASCII');
    headers[name.toLowerCase()] = text;
  }
  Object.assign(headers, destination.headers);
  const fixedCookies = headers.cookie?.split(';').map((cookie) => cookie.replace(/=.*/s, '')) ?? [];
  const cookies = joinPairs(collectPairs('cookie', boundParameters, binding, fixedCookies), '; ');
  if (cookies) headers.cookie = headers.cookie ? `${headers.cookie}; ${cookies}` : cookies;
  return headers;
}

function buildUrl(boundParameters: BoundParameter[], binding: HttpBinding, { base, query }: Destination): URL {
  const [path = '', templateQuery] = fillPath(binding.path, boundParameters).split('?');
  // Adjacent path parameters can form a dot segment that neither contains alone.
  if (hasDotSegment(path)) throw new ToolgateError('invalid_arguments', 'The arguments put "." or ".." in the path.');
  const fixed = [base.search.slice(1), query, templateQuery].filter(Boolean).join('&');
  const pairs = collectPairs('query', boundParameters, binding, fixed ? [...new URLSearchParams(fixed).keys()] : []);
  const search = [fixed, joinPairs(pairs)].filter(Boolean).join('&');
  return new URL(`${base.origin}${base.pathname.replace(/\/$/, '')}${path}${search && `?${search}`}`);
}

function getBodyValue({ body, parameters }: HttpBinding, toolArguments: JsonObject): unknown {
  if (body?.argument !== undefined) return getArgument(toolArguments, body.argument);
  const parameterArguments = new Set(parameters.map(({ argument }) => argument));
  return Object.fromEntries(Object.entries(toolArguments).filter(([name]) => !parameterArguments.has(name)));
}

/**
 * Builds the HTTP request for a call. Throws `invalid_arguments` if an argument would affect anything but its own
 * parameter.
 */
export async function buildRequest(
  binding: HttpBinding,
  toolArguments: JsonObject,
  destination: Destination,
): Promise<OutboundRequest> {
  const boundParameters = binding.parameters
    .map((parameter) => ({ ...parameter, value: getArgument(toolArguments, parameter.argument) }))
    .filter(({ value }) => isPresent(value));
  try {
    const url = buildUrl(boundParameters, binding, destination);
    const headers = buildHeaders(boundParameters, binding, destination);
    const value = binding.body && getBodyValue(binding, toolArguments);
    if (!binding.body || value === undefined) return { url, method: binding.method, headers };
    const { contentType, content } = await encodeBody(value, binding.body);
    return { url, method: binding.method, headers: { ...headers, 'content-type': contentType }, body: content };
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
    throw new ToolgateError('invalid_arguments', 'An argument contains a lone surrogate, which cannot be URL-encoded.');
  }
}
