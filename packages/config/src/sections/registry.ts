import { CountSchema } from '@toolgate/contracts';
import { AgentCardSchema, AgentSettingsSchema } from '@toolgate/contracts/registry';
import { z } from 'zod';
import type { Section } from '../section.ts';

const LimitSchema = CountSchema.min(1);
const SecondsSchema = z.coerce.number<number | string>().positive().max(3_600);

const AgentsSchema = z
  .array(
    z
      .strictObject({ ...AgentSettingsSchema.shape, agent_card_params: AgentCardSchema.optional() })
      .refine((agent) => agent.agent_card_params ?? agent.agent_card_url, 'set agent_card_params or agent_card_url'),
  )
  .default([]);

export const registry = {
  // LiteLLM has used both names.
  root: { agents: AgentsSchema, agent_list: AgentsSchema },
  general: {},
  litellm: {},
  toolgate: {
    agents: z
      .strictObject({
        card_bytes: LimitSchema.default(1024 * 1024),
        card_timeout: SecondsSchema.max(25).default(10).describe('Seconds to fetch a card, or to check health'),
        health_checks: LimitSchema.default(200).describe('Agents that one request may check'),
        timeout: SecondsSchema.default(600).describe('Seconds to wait for a response, or for the next stream event'),
        task_days: LimitSchema.default(30).describe('How long an unused task or context stays with its key'),
      })
      .prefault({}),
    skills: z
      .strictObject({
        folders: z.array(z.string().min(1)).default([]),
        max_versions: LimitSchema.default(100),
        max_per_owner: LimitSchema.default(1_000),
        max_bytes_per_key: LimitSchema.default(256 * 1024 * 1024).describe(
          'Bytes of all versions that one root key uploaded',
        ),
      })
      .prefault({}),
  },
} satisfies Section;
