import { ToolgateError } from '@toolgate/contracts';
import type { AgentCard, AgentSettings } from '@toolgate/contracts/registry';
import { isJsonObject } from '@toolgate/json';
import { listUrlSecrets, maskUrl } from '@toolgate/encryption';
import { listAgentOrigins, listAgentUrls } from './agent-origins.ts';

const MASK = '****';
const SECRET_NAME = /key|token|secret|password|credential|auth|header/i;

function mapLeaves(value: unknown, path: string[], mapLeaf: (leaf: unknown, path: string[]) => unknown): unknown {
  if (Array.isArray(value)) return value.map((child, index) => mapLeaves(child, [...path, String(index)], mapLeaf));
  if (!isJsonObject(value)) return mapLeaf(value, path);
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, mapLeaves(child, [...path, key], mapLeaf)]),
  );
}

function getLeaf(root: unknown, path: string[]): unknown {
  return path.reduce((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], root);
}

function isCredential([field, ...rest]: string[]): boolean {
  return field === 'static_headers' || (field === 'litellm_params' && rest.some((name) => SECRET_NAME.test(name)));
}

function isUrl(leaf: unknown): leaf is string {
  return typeof leaf === 'string' && /^[a-z][a-z\d+.-]*:\/\/\S/i.test(leaf.trimStart());
}

function maskLeaf(leaf: unknown, path: string[]): unknown {
  if (typeof leaf === 'string' && isCredential(path)) return MASK;
  return isUrl(leaf) ? maskUrl(leaf, MASK) : leaf;
}

function isMask(leaf: unknown, path: string[]): boolean {
  return isCredential(path) ? leaf === MASK : isUrl(leaf) && leaf.includes(MASK);
}

/** Masks the URLs in a card, such as `iconUrl`, that repeat a secret of the agent's own URLs. */
export function maskCardUrls(card: AgentCard, settings: AgentSettings): AgentCard {
  const secrets = new Set(listAgentUrls(settings).flatMap((url) => listUrlSecrets(url)));
  return mapLeaves(card, [], (leaf) =>
    isUrl(leaf) && listUrlSecrets(leaf).some((secret) => secrets.has(secret)) ? maskUrl(leaf, MASK) : leaf,
  ) as AgentCard;
}

/** Rejects `updated` if it would send a stored credential, which `request` masks or omits, to a new origin. */
export function assertCredentialsResent(request: unknown, updated: AgentSettings, stored: AgentSettings): void {
  const [newOrigin] = listAgentOrigins(updated).difference(listAgentOrigins(stored));
  if (newOrigin === undefined) return;
  mapLeaves(updated, [], (leaf, path) => {
    if (typeof leaf !== 'string' || !isCredential(path) || getLeaf(request, path) === leaf) return;
    const param = path.join('.');
    const message = `${param}: the agent's origin changes to ${newOrigin}, so this credential must be sent again or removed.`;
    throw new ToolgateError('invalid_field', message, { param });
  });
}

/** Masks header values, secret `litellm_params` and the secrets in URLs. */
export function maskSettings(settings: AgentSettings): AgentSettings {
  return mapLeaves(settings, [], maskLeaf) as AgentSettings;
}

/** Replaces each mask in `request` with the value from `stored`, so that a GET response can be sent back unchanged. */
export function unmaskSettings<Request>(request: Request, stored: AgentSettings | undefined): Request {
  return mapLeaves(request, [], (leaf, path) => {
    const storedLeaf = getLeaf(stored, path);
    if (maskLeaf(storedLeaf, path) === leaf) return storedLeaf;
    if (!isMask(leaf, path)) return leaf;
    const param = path.join('.');
    throw new ToolgateError(
      'invalid_field',
      `${param}: ${MASK} stands for no stored value here. Give the value itself.`,
      { param },
    );
  }) as Request;
}
