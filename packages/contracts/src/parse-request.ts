import { isJsonObject } from '@toolgate/json';
import { z } from 'zod';
import { ToolgateError } from './errors.ts';

const MAX_REPORTED_ISSUES = 10;
const MAX_DIAGNOSED_ITEMS = 2_000;

/** Returns the path of the first array in `value` that has more than `MAX_DIAGNOSED_ITEMS` items. */
function findLongArray(value: unknown): string[] | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  if (Array.isArray(value) && value.length > MAX_DIAGNOSED_ITEMS) return [];
  for (const key in value) {
    const child: unknown = value[key as keyof object];
    const path = typeof child === 'object' ? findLongArray(child) : undefined;
    if (path) return [key, ...path];
  }
  return undefined;
}

function truncateArrays(value: unknown): unknown {
  if (Array.isArray(value)) return value.slice(0, MAX_DIAGNOSED_ITEMS).map(truncateArrays);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, truncateArrays(child)]));
}

function createFieldError(issues: { path: PropertyKey[]; message: string }[]): ToolgateError {
  const reported = issues
    .slice(0, MAX_REPORTED_ISSUES)
    .map(({ path, message }) => ({ field: z.core.toDotPath(path) || 'request', message }));
  const message = reported.map(({ field, message }) => `${field}: ${message}`).join('; ');
  return new ToolgateError('invalid_field', message, { param: reported[0]?.field });
}

/** `isTrusted` skips the scan for long arrays, for input that another Toolgate service sent. */
export function parseRequest<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  isTrusted = false,
): z.output<Schema> {
  // `safeParse` collects an issue for every invalid item, which blocks the event loop; `validate` stops at the first.
  const path = isTrusted ? undefined : findLongArray(input);
  if (path && !schema.validate(input)) {
    const message = `Invalid input: the list is too long, or an item after the first ${MAX_DIAGNOSED_ITEMS} is invalid`;
    throw createFieldError(schema.safeParse(truncateArrays(input)).error?.issues ?? [{ path, message }]);
  }
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  throw createFieldError(result.error.issues);
}
