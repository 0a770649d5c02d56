import { z } from 'zod';
import { TimestampSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { pageShape, pageTotalsShape, ReferenceSchema } from './paging.ts';
import { ToolInfoSchema, toolInfoPatchShape, UsageExampleSchema } from './tool-info.ts';
import { ToolDefinitionSchema } from './tools.ts';

const ToolStateSchema = z.enum(['active', 'disabled', 'pending']);

const ToolMetricsSchema = z.object({
  calls: z.int(),
  availability: z.number().nullable().describe('The fraction of calls to which the upstream responded'),
  success_rate: z.number().nullable().describe('The fraction of responses that were not tool errors'),
  latency_ms: z.number().nullable().describe('The mean duration of a call that got a response'),
});
export type ToolMetrics = z.infer<typeof ToolMetricsSchema>;

const ToolSummarySchema = z.object({
  tool_id: z.string(),
  name: z.string().describe('The name that search shows'),
  upstream_name: z.string(),
  server_id: z.string(),
  server_name: z.string(),
  description: z.string(),
  state: ToolStateSchema,
  read_only: z.boolean(),
  categories: z.array(z.string()),
  tags: z.array(z.string()),
  measured: ToolMetricsSchema,
});
export type ToolSummary = z.infer<typeof ToolSummarySchema>;

const DiffSchema = z.array(
  z.object({
    path: z.array(z.union([z.string(), z.number()])).describe('Empty for a whole definition'),
    before: z.unknown().optional(),
    after: z.unknown().optional(),
  }),
);
export type DefinitionDiff = z.infer<typeof DiffSchema>;

const FindingSchema = z.object({ rule: z.string(), message: z.string() });
export type LintFinding = z.infer<typeof FindingSchema>;

const ToolDetailSchema = ToolSummarySchema.extend({
  listed_name: z.string().describe('The name in a full list'),
  definition: ToolDefinitionSchema.describe('As the upstream lists it'),
  hash: z.string(),
  info: ToolInfoSchema.describe('From the config and the API together'),
  pending_diff: DiffSchema.nullable().describe('What changed since the tool was last approved'),
  lint: z.array(FindingSchema),
});
export type ToolDetail = z.infer<typeof ToolDetailSchema>;

const tool = z.string().describe("A tool's id or name");
const server = z.string().describe("A server's id, name or alias");

export const BrowseOperations = {
  browse: defineOperation({
    service: 'catalog',
    name: 'tools.browse',
    summary: "Page through the key's tools; an admin also sees those that are withheld",
    access: 'key',
    request: z.object({
      ...pageShape,
      server: server.optional(),
      text: z.string().max(1_000).optional().describe('Part of a name or description'),
      category: z.string().optional(),
      tag: z.string().optional(),
      state: ToolStateSchema.optional(),
      sort: z.enum(['listed', 'calls']).default('listed'),
    }),
    response: z.object({ tools: z.array(ToolSummarySchema), ...pageTotalsShape }),
    http: [{ method: 'GET', path: '/v1/tools' }],
  }),
  get: defineOperation({
    service: 'catalog',
    name: 'tools.get',
    summary: 'Read a tool',
    access: 'key',
    request: z.object({ tool }),
    response: ToolDetailSchema,
    http: [{ method: 'GET', path: '/v1/tools/:tool' }],
  }),
  describe: defineOperation({
    service: 'catalog',
    name: 'tools.describe',
    summary:
      "Update a tool's metadata, or disable it. An omitted field is unchanged; null clears it. For proxy admins and the admins of its server's owner_team",
    access: 'key',
    request: z.strictObject({ tool, ...toolInfoPatchShape }),
    response: ToolDetailSchema,
    http: [{ method: 'PATCH', path: '/v1/tools/:tool' }],
  }),
  addExample: defineOperation({
    service: 'catalog',
    name: 'tools.add-example',
    summary: "Add a usage example to a tool. For proxy admins and the admins of its server's owner_team",
    access: 'key',
    request: UsageExampleSchema.extend({ tool }),
    response: ToolDetailSchema,
    http: [{ method: 'POST', path: '/v1/tools/:tool/examples' }],
  }),
  approve: defineOperation({
    service: 'catalog',
    name: 'tools.approve',
    summary: 'Approve a new or changed tool of a pinned server',
    access: 'admin',
    request: z.object({
      tool,
      hash: z.string().optional().describe('Reject the request if the definition no longer has this hash'),
    }),
    response: ToolDetailSchema,
    http: [{ method: 'POST', path: '/v1/tools/:tool/approve' }],
  }),
  approveAll: defineOperation({
    service: 'catalog',
    name: 'tools.approve-all',
    summary: 'Approve every pending tool of a server',
    access: 'admin',
    request: z.object({ server_id: server }),
    response: z.object({ approved: z.int() }),
    http: [{ method: 'POST', path: '/v1/mcp/server/:server_id/approve', errors: 'detail' }],
  }),
  changes: defineOperation({
    service: 'catalog',
    name: 'tools.changes',
    summary: 'Page through the changes that upstreams made to their tools, newest first',
    access: 'viewer',
    request: z.object({ ...pageShape, server: ReferenceSchema.optional(), tool: ReferenceSchema.optional() }),
    response: z.object({
      changes: z.array(
        z.object({
          at: TimestampSchema,
          server_id: z.string(),
          name: z.string(),
          kind: z.enum(['added', 'changed', 'removed']),
          hash: z.string().nullable().describe('Of the new definition'),
          diff: DiffSchema,
        }),
      ),
      ...pageTotalsShape,
    }),
    http: [{ method: 'GET', path: '/v1/tools/changes' }],
  }),
  lint: defineOperation({
    service: 'catalog',
    name: 'tools.lint',
    summary: 'Find descriptions that are too short, vague or nearly the same as another',
    access: 'viewer',
    request: z.object({ ...pageShape, server: server.optional() }),
    response: z.object({
      findings: z.array(FindingSchema.extend({ tool_id: z.string(), name: z.string() })),
      unchecked: z.int().describe('Tools that there was no time to check; repeat the request to continue'),
      guide: z.string().describe('How to write a description, with a template'),
      ...pageTotalsShape,
    }),
    http: [{ method: 'GET', path: '/v1/tools/lint' }],
  }),
};
