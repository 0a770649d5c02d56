import { TextSchema } from '@toolgate/contracts';
import { z } from 'zod';
import { access } from './sections/access.ts';
import { chat } from './sections/chat.ts';
import { http } from './sections/http.ts';
import { limits } from './sections/limits.ts';
import { mcp } from './sections/mcp.ts';
import { models } from './sections/models.ts';
import { observability } from './sections/observability.ts';
import { registry } from './sections/registry.ts';
import { search } from './sections/search.ts';
import { servers } from './sections/servers.ts';
import { requirePublicUrl, sso } from './sections/sso.ts';
import { upstreams } from './sections/upstreams.ts';

// Objects are strict so that the loader sees every unimplemented key, and can report or reject it.
export const ConfigSchema = z.strictObject({
  ...access.root,
  ...mcp.root,
  ...models.root,
  ...observability.root,
  ...registry.root,
  ...search.root,
  ...servers.root,
  ...upstreams.root,
  environment_variables: z.record(z.string(), TextSchema).default({}),
  general_settings: z
    .strictObject({
      ...access.general,
      ...http.general,
      ...mcp.general,
      ...models.general,
      ...observability.general,
      ...registry.general,
      ...search.general,
      ...servers.general,
      ...upstreams.general,
    })
    .prefault({}),
  litellm_settings: z
    .strictObject({
      ...access.litellm,
      ...chat.litellm,
      ...mcp.litellm,
      ...models.litellm,
      ...observability.litellm,
      ...registry.litellm,
      ...search.litellm,
      ...servers.litellm,
      ...upstreams.litellm,
    })
    .prefault({}),
  toolgate: z
    .strictObject({
      ...access.toolgate,
      ...chat.toolgate,
      ...http.toolgate,
      ...limits.toolgate,
      ...mcp.toolgate,
      ...models.toolgate,
      ...observability.toolgate,
      ...registry.toolgate,
      ...search.toolgate,
      ...servers.toolgate,
      ...sso.toolgate,
      ...upstreams.toolgate,
    })
    .superRefine(requirePublicUrl)
    .prefault({}),
});
export type Config = z.infer<typeof ConfigSchema>;
