import { unescape } from 'node:querystring';
import { SKILL_SCHEME } from '@toolgate/contracts/registry';

export function formatSkillUri(handle: string, path: string): string {
  return SKILL_SCHEME + `${handle}/${path}`.split('/').map(encodeURIComponent).join('/');
}

/** The inverse of `formatSkillUri`. `path` is empty for the skill's root directory. */
export function parseSkillUri(uri: string): { handle: string; path: string } | undefined {
  if (!uri.startsWith(SKILL_SCHEME)) return undefined;
  const segments = uri.slice(SKILL_SCHEME.length).replace(/\/$/, '').split('/');
  const handle = segments.splice(0, segments[0]?.startsWith('_') ? 2 : 1).join('/');
  return { handle, path: segments.map((segment) => unescape(segment)).join('/') };
}
