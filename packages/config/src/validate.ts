import { isIgnorableServerField, isPlaceholder, isTurnedOff } from '@toolgate/contracts/catalog';
import { MAX_CALL_SECONDS } from '@toolgate/contracts/executor';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { z } from 'zod';
import { resolveReferences, type Environment } from './environment.ts';
import { isWithin, type Path, type Problem } from './problem.ts';
import { ConfigSchema, type Config } from './schema.ts';
import { findUnknownKeyError, SERVER_BLOCKS } from './unknown-keys.ts';

/** Valid as text and as a URL, in a domain that never resolves. */
const UNSET_VALUE = 'http://unset.invalid/';

interface ValidationResult {
  config: Config | undefined;
  problems: Problem[];
  ignored: Path[];
}

function getValueAtPath(document: unknown, path: Path): unknown {
  return path.reduce((node: unknown, step) => (node as JsonObject | undefined)?.[step as string], document);
}

/** Removes the keys that the schema does not know from `document`, sorting them into problems and ignored ones. */
function removeUnknownKeys(document: unknown, templateKeys: Set<string>): { problems: Problem[]; ignored: Path[] } {
  const knownKeys = new Map<unknown, string[]>();
  const { error } = ConfigSchema.safeParse(document, {
    reportInput: true,
    // Only the error map is told which schema raised an issue.
    error({ input, inst }) {
      if (inst instanceof z.ZodObject) knownKeys.set(input, Object.keys(inst.shape));
      return undefined;
    },
  });
  const problems: Problem[] = [];
  const ignored: Path[] = [];
  for (const issue of error?.issues ?? []) {
    if (issue.code !== 'unrecognized_keys') continue;
    const parent = getValueAtPath(document, issue.path);
    for (const key of issue.keys) {
      const path = [...issue.path, key];
      const isTemplate = path.length === 1 && templateKeys.has(key);
      const message = findUnknownKeyError(path, issue.input?.[key], knownKeys.get(issue.input) ?? [], isTemplate);
      if (message) problems.push({ path, message });
      else ignored.push(path);
      if (isJsonObject(parent)) delete parent[key];
    }
  }
  return { problems, ignored };
}

/**
 * A LiteLLM file lists many chat models, and their provider keys need not be set for MCP traffic. Such an entry is
 * left out, unless another setting names it.
 */
function removeUnusableModels(document: JsonObject, unset: Problem[]): Path[] {
  const { model_list: models, ...otherSettings } = document;
  if (!Array.isArray(models)) return [];
  const otherText = JSON.stringify(otherSettings);
  const unusable = models
    .map((model: JsonObject | null, index) => ({ model, path: ['model_list', index] }))
    .filter(({ path }) => unset.some((problem) => isWithin(problem.path, path)))
    .filter(({ model }) => !otherText.includes(JSON.stringify(model?.model_name ?? null)));
  document.model_list = models.filter((model) => !unusable.some((entry) => entry.model === model));
  return unusable.map(({ path }) => path);
}

/** The server schema drops these fields, so they are listed here to be reported. */
function listIgnoredServerFields(document: JsonObject): Path[] {
  const listEntries = (value: unknown): [string, unknown][] => (isJsonObject(value) ? Object.entries(value) : []);
  return SERVER_BLOCKS.flatMap((block) =>
    listEntries(document[block]).flatMap(([name, server]) =>
      listEntries(server)
        .filter(([field, value]) => isIgnorableServerField(field, value) && !isTurnedOff(value))
        .map(([field]) => [block, name, field]),
    ),
  );
}

/**
 * A disabled server never starts, so its variables need not be set. It stays in the config, which keeps its stored
 * approvals and history. Returns the problems of `unset` that remain.
 */
function fillDisabledServers(document: JsonObject, unset: Problem[]): Problem[] {
  return unset.filter(({ path }) => {
    const server = SERVER_BLOCKS.includes(String(path[0])) && getValueAtPath(document, path.slice(0, 2));
    if (!isJsonObject(server) || (server.disabled !== true && server.enabled !== false)) return true;
    const parent = getValueAtPath(document, path.slice(0, -1)) as JsonObject;
    parent[String(path.at(-1))] = UNSET_VALUE;
    return false;
  });
}

/** An input request passes both the gateway and the executor, so a timeout that is set for one applies to both. */
function shareQuestionTimeout({ toolgate }: JsonObject): void {
  if (!isJsonObject(toolgate)) return;
  const [mcp, upstreams] = [toolgate.mcp ?? {}, toolgate.upstreams ?? {}];
  if (!isJsonObject(mcp) || !isJsonObject(upstreams)) return;
  const seconds = Math.ceil(Number(mcp.question_timeout ?? upstreams.question_timeout));
  if (!(seconds > 0)) return;
  toolgate.mcp = { question_timeout: seconds, ...mcp };
  toolgate.upstreams = { question_timeout: Math.min(seconds, MAX_CALL_SECONDS), ...upstreams };
}

/** Checks the variables that are used as secrets without a reference in the file. */
function findPlaceholderVariables(config: Config, env: Environment): Problem[] {
  const variables = { ...env, ...config.environment_variables };
  const names = [
    ...(config.general_settings.master_key ? [] : ['LITELLM_MASTER_KEY']),
    variables.TOOLGATE_SECRET ? 'TOOLGATE_SECRET' : 'LITELLM_SALT_KEY',
  ];
  return names
    .filter((name) => isPlaceholder(variables[name] ?? ''))
    .map((name) => ({
      path: ['environment_variables', name],
      message: `the environment variable ${name} is a placeholder, not a secret. Set the secret itself. If data was encrypted with the placeholder, add it to TOOLGATE_PREVIOUS_SECRETS.`,
    }));
}

export function validateConfig(document: JsonObject, env: Environment, templateKeys: Set<string>): ValidationResult {
  const { value, unresolved } = resolveReferences(document, env);
  const unset = fillDisabledServers(value, unresolved);
  shareQuestionTimeout(value);
  const unknown = removeUnknownKeys(value, templateKeys);
  unknown.ignored.push(...listIgnoredServerFields(value));
  const usedAndUnset = unset.filter(({ path }) => !unknown.ignored.some((parent) => isWithin(path, parent)));
  const unusableModels = removeUnusableModels(value, usedAndUnset);
  const missing = usedAndUnset.filter(({ path }) => !unusableModels.some((parent) => isWithin(path, parent)));

  const parsed = ConfigSchema.safeParse(value);
  const invalid = (parsed.error?.issues ?? []).filter(
    (issue) => issue.code !== 'unrecognized_keys' && !missing.some(({ path }) => isWithin(issue.path, path)),
  );
  return {
    config: parsed.data,
    problems: [
      ...unknown.problems,
      ...missing,
      ...invalid,
      ...(parsed.data ? findPlaceholderVariables(parsed.data, env) : []),
    ],
    ignored: [...unknown.ignored, ...unusableModels],
  };
}
