import { isJsonObject } from '@toolgate/json';

const MAX_INLINE_SCHEMA_NODES = 600;
const MAX_INLINE_VALUE_NODES = 1_000;
const CHARACTERS_PER_NODE = 64;

function resolveReference(root: unknown, reference: string): unknown {
  const segments = reference.split('/').slice(1);
  return segments.reduce(
    (node, segment) => (isJsonObject(node) && Object.hasOwn(node, segment) ? node[segment] : undefined),
    root,
  );
}

/**
 * Whether validation takes at most O(schema size × value size). `pattern`, `uniqueItems` and recursive or repeated
 * `$ref`s can take far longer.
 */
export function hasBoundedCost(schema: unknown): boolean {
  let budget = MAX_INLINE_SCHEMA_NODES;
  const visit = (node: unknown): boolean => {
    if (--budget < 0) return false;
    if (typeof node !== 'object' || node === null) return true;
    const { pattern, patternProperties, uniqueItems, $ref, $id, id, $dynamicRef, $recursiveRef } = node as Record<
      string,
      unknown
    >;
    if (typeof pattern === 'string' || uniqueItems || patternProperties || $dynamicRef || $recursiveRef) return false;
    // A nested `$id` changes the base URI of references, and an escaped `$ref` would need decoding.
    if (node !== schema && (typeof $id === 'string' || typeof id === 'string')) return false;
    if (typeof $ref === 'string') {
      const target = /^#\/[^~%]+$/.test($ref) ? resolveReference(schema, $ref) : undefined;
      if (target === undefined || !visit(target)) return false;
    }
    return Object.values(node).every(visit);
  };
  return visit(schema);
}

export function isSmallValue(value: unknown): boolean {
  return getRemainingBudget(value, MAX_INLINE_VALUE_NODES) >= 0;
}

function getRemainingBudget(value: unknown, budget: number): number {
  if (typeof value === 'string') return budget - 1 - value.length / CHARACTERS_PER_NODE;
  let remaining = budget - 1;
  if (typeof value !== 'object' || value === null) return remaining;
  for (const child of Array.isArray(value) ? value : Object.values(value)) {
    remaining = getRemainingBudget(child, remaining);
    if (remaining < 0) break;
  }
  return remaining;
}
