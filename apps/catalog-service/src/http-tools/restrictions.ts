import { listPossibleSegments, type HttpBinding } from '@toolgate/contracts/catalog';
import { compileRestrictionList } from '@toolgate/policy';
import type { Tool } from '../model/tool.ts';

/** Whether a restriction targets this tool by name, so that a second name for its endpoint would bypass it. */
export function isRestricted({ server, info, attributes }: Tool): boolean {
  const { disallowed_tools, confirm_tools, allowed_params, argument_rules = [] } = server.definition;
  const patternLists = [
    disallowed_tools,
    confirm_tools,
    Object.keys(allowed_params),
    ...argument_rules.map(({ tools = [] }) => tools),
  ];
  // A rule on `*` applies under any name.
  const matches = compileRestrictionList(
    patternLists.flat().filter((pattern) => pattern !== '*'),
    server,
  );
  const commonScopes = server.stored.settings.tool_info['*']?.required_scopes ?? [];
  return (
    info.disabled === true ||
    info.read_only === false ||
    attributes.requiredScopes.some((scope) => !commonScopes.includes(scope)) ||
    matches(attributes.name)
  );
}

function listPathSegments({ path }: HttpBinding): string[] {
  return listPossibleSegments(path.toLowerCase().replace(/\?.*/s, ''))
    .map((segment) => segment.replace(/;.*/s, ''))
    .filter(Boolean);
}

/**
 * Whether one request could match both bindings. Conservative: ignores case, extra slashes and `;parameters`, as
 * servers may.
 */
export function mayOverlap(added: HttpBinding, existing: HttpBinding): boolean {
  const [addedMethod, existingMethod] = [added, existing].map(({ method }) => (method === 'HEAD' ? 'GET' : method));
  const [addedSegments, existingSegments] = [listPathSegments(added), listPathSegments(existing)];
  const spansSegments =
    existing.parameters.some(({ slashes }) => slashes) && addedSegments.length > existingSegments.length;
  if (addedMethod !== existingMethod || (addedSegments.length !== existingSegments.length && !spansSegments))
    return false;
  return existingSegments.every(
    (segment, index) => segment === addedSegments[index] || `${segment}${addedSegments[index]}`.includes('{'),
  );
}
