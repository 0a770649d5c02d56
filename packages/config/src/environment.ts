import { homedir } from 'node:os';
import { sep } from 'node:path';
import { isPlaceholder, PLACEHOLDER_SECRET_MESSAGE, replacePlaceholders } from '@toolgate/contracts/catalog';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import type { Path, Problem } from './problem.ts';
import { ConfigSchema } from './schema.ts';
import { expectsString, findChildSchema, type Schema } from './schema-lookup.ts';

const REFERENCE = 'os.environ/';
const ESCAPED_PLACEHOLDER = '$${';
/** A server's own secrets are checked by its schema, which the API shares. */
const SECRET_SETTING = /^(?!(?:mcp_servers|mcpServers|servers)\.).*\.(?:master_key|api_key|client_secret)$/;

export type Environment = Record<string, string | undefined>;

/** An unquoted YAML scalar such as `3.10`. The schema decides between its parsed `value` and its `source` text. */
export class UnquotedScalar {
  readonly value: number | boolean | null;
  readonly source: string;

  constructor(value: number | boolean | null, source: string) {
    this.value = value;
    this.source = source;
  }
}

/** `${input:api-key}`, which VS Code prompts for, is read from API_KEY. */
function getVariableName(placeholder: string): string {
  const [, input] = placeholder.split('input:');
  return input?.toUpperCase().replaceAll(/\W/g, '_') ?? placeholder.replace('env:', '');
}

function isUnset(value: unknown): boolean {
  return (value instanceof UnquotedScalar ? value.value : value) === null;
}

/**
 * Expands `os.environ/NAME` and `${NAME}` once, gives each scalar the type that its setting expects, and drops keys
 * with no value. `unresolved` lists the unset variables, and the secrets that are still placeholders.
 */
export function resolveReferences(
  document: JsonObject,
  env: Environment,
): { value: JsonObject; unresolved: Problem[] } {
  const variables = new Map(
    Object.entries({ workspaceFolder: process.cwd(), userHome: homedir(), pathSeparator: sep, ...env }),
  );
  const unresolved: Problem[] = [];

  function expandText(text: string, path: Path): string {
    const readVariable = (name: string, fallback?: string): string => {
      const value = variables.get(name) ?? fallback;
      if (value === undefined)
        unresolved.push({ path, message: `the environment variable ${name} is not set. Set it.` });
      return value ?? '';
    };
    if (text.startsWith(REFERENCE)) return readVariable(text.slice(REFERENCE.length));
    return text
      .split(ESCAPED_PLACEHOLDER)
      .map((part) => replacePlaceholders(part, (name, fallback) => readVariable(getVariableName(name), fallback)))
      .join('${');
  }

  function resolveValue(value: unknown, schema: Schema | undefined, path: Path): unknown {
    if (value instanceof UnquotedScalar) return expectsString(schema) ? value.source : value.value;
    const resolveChild = (child: unknown, key: string | number): unknown =>
      resolveValue(child, findChildSchema(schema, key), [...path, key]);
    if (Array.isArray(value)) return value.map(resolveChild);
    if (isJsonObject(value)) {
      const entries = Object.entries(value).filter(([, child]) => !isUnset(child));
      return Object.fromEntries(entries.map(([key, child]) => [key, resolveChild(child, key)]));
    }
    if (typeof value !== 'string') return value;
    const text = expandText(value, path);
    if (!expectsString(schema)) return text !== value && /^(true|false)$/i.test(text) ? /^t/i.test(text) : text;
    if (SECRET_SETTING.test(path.join('.')) && isPlaceholder(text))
      unresolved.push({ path, message: PLACEHOLDER_SECRET_MESSAGE });
    return text;
  }

  const { environment_variables: declared, ...settings } = document;
  if (!isJsonObject(declared) || declared instanceof UnquotedScalar)
    return { value: resolveValue(document, ConfigSchema, []) as JsonObject, unresolved };
  // In file order, so that a variable can refer to an earlier one.
  const environment: JsonObject = {};
  for (const [name, value] of Object.entries(declared)) {
    const path = ['environment_variables'];
    Object.assign(environment, resolveValue({ [name]: value }, ConfigSchema.shape.environment_variables, path));
    if (typeof environment[name] === 'string') variables.set(name, environment[name]);
  }
  const value = resolveValue(settings, ConfigSchema, []) as JsonObject;
  return { value: { ...value, environment_variables: environment }, unresolved };
}
