import { randomUUID } from 'node:crypto';
import { parseRequest, ToolgateError } from '@toolgate/contracts';
import {
  ClientServerNameSchema,
  isHttpUrl,
  getToolPrefix,
  ServerEntrySchema,
  ServerNameSchema,
  ServerSettingsSchema,
  normalizeServerFields,
  replacePlaceholders,
  type ServerBody,
  type ServerSettings,
} from '@toolgate/contracts/catalog';
import type { JsonObject } from '@toolgate/json';
import { z } from 'zod';
import { assertSecretsResent, removeCredentials } from './credential-scope.ts';
import { restoreRedacted } from './redaction.ts';
import { addRenamedEntries } from '../model/server-rename.ts';
import type { ServerDraft } from '../model/server.ts';

/** Response-only fields of Toolgate and LiteLLM, which a client may echo in an update. None restricts access. */
const RESPONSE_ONLY_FIELDS = new Set([
  ...'server_id server_name credentials prefix source status last_health_check health_check_error'.split(' '),
  ...'tool_count pending_tools warnings created_at updated_at created_by updated_by teams'.split(' '),
]);

const NamedSchema = z.object({ server_name: ServerNameSchema });

function assertNoLocalSpecPath({ spec_path }: ServerSettings, before?: unknown): void {
  if (spec_path === undefined || spec_path === before || isHttpUrl(spec_path)) return;
  const message =
    "spec_path must be an http or https URL. Only the config file can name a file on the gateway's machine.";
  throw new ToolgateError('forbidden', message, { param: 'spec_path' });
}

/** Validates with `ServerEntrySchema`, like the config file. Forms send `''` for an unset field. */
function parseSettings(body: ServerBody, before: JsonObject = {}): ServerSettings {
  const sent = Object.entries({ ...body, ...body.credentials }).filter(([field]) => !RESPONSE_ONLY_FIELDS.has(field));
  const cleared = normalizeServerFields(
    Object.fromEntries(sent.flatMap(([field, value]) => (value === null ? [[field, true]] : []))),
  );
  const kept = Object.entries(before).filter(([field]) => !Object.hasOwn(cleared, field));
  const given = Object.entries(normalizeServerFields(Object.fromEntries(sent))).filter(
    ([field, value]) => Object.hasOwn(ServerSettingsSchema.shape, field) || value !== '',
  );
  const settings = parseRequest(ServerEntrySchema, Object.fromEntries([...kept, ...given]));
  assertNoLocalSpecPath(settings, before.spec_path);
  return settings;
}

/** An invalid name gives 400, as in LiteLLM, instead of the 422 of a schema error. */
function validateName(name: string): string {
  const { data, error } = NamedSchema.safeParse({ server_name: name });
  if (data) return data.server_name;
  throw new ToolgateError('invalid_request', `${error.issues[0]?.message}.`, { param: 'server_name' });
}

export function parseServerDraft(body: ServerBody): ServerDraft {
  const id = body.server_id ?? randomUUID();
  if (body.alias) validateName(body.alias);
  const name = validateName(body.server_name ?? body.alias ?? getToolPrefix(id, undefined));
  return { id, name, source: 'api', position: 0, settings: parseSettings(body) };
}

export function parseServerBlock(block: Record<string, JsonObject>): ServerDraft[] {
  // Expanding placeholders would send the gateway's environment variables to the URL in the block.
  replacePlaceholders(block, (placeholder) => {
    throw new ToolgateError(
      'invalid_request',
      `Replace \${${placeholder}} with its value. Only the config file can read variables.`,
    );
  });
  const entries = parseRequest(z.record(ClientServerNameSchema, ServerEntrySchema), block);
  for (const settings of Object.values(entries)) assertNoLocalSpecPath(settings);
  return Object.entries(entries).map(([name, settings]) => ({
    id: settings.server_id ?? randomUUID(),
    name,
    source: 'api',
    position: 0,
    settings,
  }));
}

export function applyServerChanges(before: ServerDraft, body: ServerBody): ServerDraft {
  // Responses report the name as `alias` when no alias is set.
  const isEchoedAlias = body.alias === before.name && before.settings.alias === undefined;
  const alias = isEchoedAlias ? null : body.alias;
  if (alias) validateName(alias);
  const sent = parseSettings(alias === undefined ? body : { ...body, alias }, before.settings);
  const { settings, unmatched } = restoreRedacted(sent, before.settings);
  if (unmatched.length > 0) {
    const message = `${unmatched.join(', ')}: *** stands for a secret only where nothing around it changes. Send the real value.`;
    throw new ToolgateError('invalid_request', message, { param: unmatched[0] });
  }
  const isAuthRemoved = body.auth_type === 'none' || body.auth_type === null;
  const updated = isAuthRemoved ? removeCredentials(settings) : settings;
  assertSecretsResent(before.settings, updated, normalizeServerFields({ ...body, ...body.credentials }));
  const name = body.server_name && body.server_name !== before.name ? validateName(body.server_name) : before.name;
  const after = { ...before, name, settings: updated };
  return { ...after, settings: addRenamedEntries(before, after) };
}
