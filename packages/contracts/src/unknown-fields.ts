import type { JsonObject } from '@toolgate/json';
import { ToolgateError } from './errors.ts';

const MAX_REPORTED_NAME_LENGTH = 100;

/** Ignoring an unknown field would run the tool without what the caller meant to pass, such as `dry_run`. */
export function assertKnownFields(input: JsonObject, knownFields: readonly string[], usage: string): void {
  const unknownField = Object.keys(input).find((field) => !knownFields.includes(field));
  if (unknownField === undefined) return;
  const name = JSON.stringify(unknownField.slice(0, MAX_REPORTED_NAME_LENGTH));
  throw new ToolgateError('invalid_arguments', `Unknown field ${name}, so the tool did not run. ${usage}`);
}

/** Protocol envelopes may carry extension fields, so these are rejected only when `arguments` is absent. */
export function assertArgumentsNotMisplaced(call: JsonObject, otherFields: readonly string[]): void {
  if (call.arguments !== undefined && call.arguments !== null) return;
  assertKnownFields(call, ['arguments', ...otherFields], 'A call takes {"name": "<tool>", "arguments": {...}}.');
}
