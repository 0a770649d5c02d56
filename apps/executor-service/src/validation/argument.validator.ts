import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { ArgumentRule } from '@toolgate/contracts/executor';
import { isExactNumber, isJsonObject, type JsonObject } from '@toolgate/json';
import { decideArguments, assertAllowed, matchesRestrictionList } from '@toolgate/policy';
import type { Caller } from '@toolgate/service-runtime';
import type { RoutedTool } from '../routing/tool.router.ts';
import { isPathConfined } from './paths.ts';
import { SchemaValidator } from './schema.validator.ts';

const MAX_QUOTED_SCHEMA_LENGTH = 4_000;

export function matchesTool(patterns: readonly string[], { server, route }: RoutedTool): boolean {
  return matchesRestrictionList(patterns, server, route.attributes.name);
}

function createInvalidArgumentsError({ route }: RoutedTool, errors: string[]): ToolgateError {
  const schema = JSON.stringify(route.definition.inputSchema);
  const quotedSchema =
    schema.length > MAX_QUOTED_SCHEMA_LENGTH ? `${schema.slice(0, MAX_QUOTED_SCHEMA_LENGTH)}...` : schema;
  return new ToolgateError(
    'invalid_arguments',
    `Invalid arguments for ${route.name}: ${errors.join('; ')}. Its inputSchema is ${quotedSchema}`,
  );
}

/** Lists the values at the dotted `path`. Arrays are traversed, and a property name may contain dots. */
function listValuesAtPath(value: unknown, path: string | undefined): unknown[] {
  if (Array.isArray(value)) return value.flatMap((item) => listValuesAtPath(item, path));
  if (path === undefined) return value === undefined || value === null ? [] : [value];
  return Object.entries(isJsonObject(value) ? value : {}).flatMap(([name, child]) => {
    if (name === path) return listValuesAtPath(child, undefined);
    return path.startsWith(`${name}.`) ? listValuesAtPath(child, path.slice(name.length + 1)) : [];
  });
}

/** A null parameter of an HTTP API is not sent, so it is validated as absent. Models send null for "unset". */
function omitNullParameters({ route: { binding } }: RoutedTool, toolArguments: JsonObject): JsonObject {
  if (!binding) return toolArguments;
  const isSent = ([name, value]: [string, unknown]): boolean =>
    value !== null || !binding.parameters.some(({ argument }) => argument === name);
  return Object.fromEntries(Object.entries(toolArguments).filter(isSent));
}

function stringifyScalar(value: unknown): unknown {
  if (isExactNumber(value)) return value.rawJSON;
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
}

/**
 * Validates a call's arguments against the server's `argument_rules` and the tool's `inputSchema`. It never modifies
 * them.
 */
@Injectable()
export class ArgumentValidator {
  constructor(private readonly schemaValidator: SchemaValidator) {}

  async validate(caller: Caller, target: RoutedTool, rawArguments: unknown): Promise<JsonObject> {
    const { server, route } = target;
    const toolArguments = rawArguments ?? {};
    if (!isJsonObject(toolArguments))
      throw createInvalidArgumentsError(target, ['arguments must be a JSON object, such as {"name": "value"}']);
    assertAllowed(decideArguments(server, route.attributes.name, toolArguments));

    if (server.validate_arguments !== false) {
      const validation = this.schemaValidator.validate(
        caller,
        route.definition.inputSchema,
        omitNullParameters(target, toolArguments),
      );
      const errors = validation instanceof Promise ? await validation : validation;
      if (errors.length > 0) throw createInvalidArgumentsError(target, errors);
    }
    for (const rule of server.argument_rules ?? []) {
      if (!rule.tools?.length || matchesTool(rule.tools, target))
        await this.enforceRule(caller, rule, target, toolArguments);
    }
    return toolArguments;
  }

  private async enforceRule(
    caller: Caller,
    { argument, pattern, under }: ArgumentRule,
    { server, route }: RoutedTool,
    toolArguments: JsonObject,
  ): Promise<void> {
    const values = [...new Set(listValuesAtPath(toolArguments, argument).map(stringifyScalar))];
    const createDeniedError = (requirement: string): ToolgateError =>
      new ToolgateError('tool_denied', `Argument '${argument}' of tool ${route.attributes.name} must ${requirement}.`, {
        param: argument,
      });
    if (pattern !== undefined && values.length > 0) {
      const errors = await this.schemaValidator.validate(
        caller,
        { items: { type: 'string', pattern: `^(?:${pattern})$` } },
        values,
      );
      if (errors.length > 0) throw createDeniedError(`match the pattern ${pattern}`);
    }
    if (under === undefined) return;
    for (const value of values) {
      const isAllowed =
        typeof value === 'string' && (await isPathConfined(value, under, { isLocal: server.transport === 'stdio' }));
      if (!isAllowed) throw createDeniedError(`be an absolute path under ${under}`);
    }
  }
}
