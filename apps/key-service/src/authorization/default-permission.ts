import type { AccessSettings } from '@toolgate/contracts/keys';
import { resolveServerNames, type BoundAccessSettings } from '@toolgate/policy';
import type { KeyPolicyContext } from './key-policy-context.ts';

/**
 * Binds the server names in settings that include the config's defaults. The defaults have no creation time, so their
 * tool restrictions apply to every server that ever had the name, as they do for an access token.
 */
export function bindDefaultSettings(
  settings: AccessSettings,
  { config, servers }: KeyPolicyContext,
): BoundAccessSettings {
  const restricted = Object.keys(config.default_key_generate_params.object_permission?.mcp_tool_permissions ?? {});
  return resolveServerNames(
    { settings, serverBindings: restricted.map((name) => ({ name, id: null })) },
    settings,
    servers,
  );
}
