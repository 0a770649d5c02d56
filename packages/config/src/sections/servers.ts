import { CountSchema } from '@toolgate/contracts';
import {
  ClientServerNameSchema,
  ServerNameRegistry,
  isServerField,
  ServerEntrySchema,
  ServerNameSchema,
  type ServerSettings,
} from '@toolgate/contracts/catalog';
import { isJsonObject } from '@toolgate/json';
import { readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { z } from 'zod';
import type { Section } from '../section.ts';

/** A relative path starts from `${workspaceFolder}`, as in the client. The entry's own `env` wins. */
function mergeEnvFile(entry: unknown, context: z.RefinementCtx): unknown {
  if (!isJsonObject(entry) || typeof entry.envFile !== 'string') return entry;
  const { envFile, ...rest } = entry;
  try {
    const variables = parseEnv(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(envFile)));
    return { ...rest, env: { ...variables, ...(rest.env as object | undefined) } };
  } catch (error) {
    const message = `this file cannot be read as UTF-8 text (${(error as NodeJS.ErrnoException).code}).`;
    context.addIssue({ code: 'custom', path: ['envFile'], message });
    return rest;
  }
}

function createServerBlockSchema(
  nameSchema: z.ZodString,
  entrySchema: z.ZodType<ServerSettings>,
): z.ZodDefault<z.ZodRecord<z.ZodString, z.ZodType<ServerSettings>>> {
  return z
    .record(z.string(), entrySchema)
    .superRefine(
      (entries, context) => {
        const names = new ServerNameRegistry();
        for (const [name, settings] of Object.entries(entries)) {
          if (isServerField(name) && !isJsonObject(settings)) {
            const message = 'this setting belongs to one server. Indent it under that server.';
            context.addIssue({ code: 'custom', path: [name], message });
          }
          const server = {
            id: typeof settings?.server_id === 'string' ? settings.server_id : undefined,
            name,
            alias: typeof settings?.alias === 'string' ? settings.alias : undefined,
          };
          const message = nameSchema.safeParse(name).error?.issues[0]?.message ?? names.register(server);
          if (message) context.addIssue({ code: 'custom', path: [name], message });
        }
      },
      // Also when an entry is wrong, so that all problems are reported at once.
      { when: ({ value }) => typeof value === 'object' && value !== null },
    )
    .default({});
}

const ClientServerBlockSchema = createServerBlockSchema(
  ClientServerNameSchema,
  z.preprocess(mergeEnvFile, ServerEntrySchema),
);

export const servers = {
  root: {
    mcp_servers: createServerBlockSchema(ServerNameSchema, ServerEntrySchema),
    mcpServers: ClientServerBlockSchema.describe('Servers as Claude and Cursor write them'),
    servers: ClientServerBlockSchema.describe('Servers as VS Code writes them'),
  },
  general: {},
  litellm: {
    mcp_aliases: z.record(ServerNameSchema, z.string()).default({}).describe("Each alias, with its server's name"),
    public_mcp_servers: z.array(z.string()).default([]).describe('Servers open to the public internet'),
  },
  toolgate: {
    catalog: z
      .strictObject({
        allow_stdio_api: z
          .union([z.boolean(), z.literal('unsandboxed')])
          .default(false)
          .describe(
            'Let admins add stdio servers, and so run programs, by API. `unsandboxed` also lets them weaken the sandbox',
          ),
        refresh_interval: z.coerce
          .number()
          .positive()
          .max(31_536_000)
          .default(300)
          .describe('Seconds between listings'),
        history_days: z.coerce.number().positive().default(365).describe('How long changes to tools are kept'),
      })
      .prefault({}),
    http_apis: z
      .strictObject({
        document_bytes: CountSchema.min(1)
          .default(64 * 1024 * 1024)
          .describe('The size of an OpenAPI document'),
        document_timeout: z.coerce
          .number()
          .positive()
          .max(100)
          .default(60)
          .describe('Seconds to download and read a document'),
        schema_characters: CountSchema.min(1_000)
          .default(40_000)
          .describe("A tool's input schema. A longer one from a document loses its deepest levels"),
        registered_tools: CountSchema.default(1_000).describe('Tools that may be registered by API on one server'),
      })
      .prefault({}),
  },
} satisfies Section;
