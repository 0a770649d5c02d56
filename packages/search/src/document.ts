import { splitIdentifier } from './text/terms.ts';

/** The searchable text of a tool, agent or skill. */
export interface SearchDocument {
  /** Unique in its index. Equal scores are ordered by it, so it must be the same on every start. */
  readonly id: string;
  /** The unit of access filtering, such as a server id. */
  readonly group?: string;
  readonly groupName?: string;
  readonly groupDescription?: string;
  readonly name: string;
  /** Other names that mean exactly this item. The overlap ranker reads the first in place of `name`. */
  readonly aliases?: readonly string[];
  /** A short summary. Include it in `labels` too, since only those are indexed. */
  readonly title?: string;
  readonly description?: string;
  /** Titles, categories, tags and provider. */
  readonly labels?: readonly string[];
  /** Example queries, or the skill descriptions in an agent card. */
  readonly examples?: readonly string[];
  /** Supporting text, such as the result of `extractParameterText` or a skill's instructions. */
  readonly details?: string;
}

const MAX_SCHEMA_DEPTH = 8;
const MAX_EMBEDDED_EXAMPLES = 16;
const MAX_PASSAGE_LENGTH = 4_000;
const MAX_DETAILS_LENGTH = 500;

/** The names, descriptions and allowed values in a JSON Schema. */
export function extractParameterText(schema: unknown): string {
  const parts: string[] = [];
  const visitSchema = (node: unknown, depth: number): void => {
    if (typeof node !== 'object' || node === null || depth > MAX_SCHEMA_DEPTH) return;
    const {
      description,
      properties,
      items,
      anyOf,
      oneOf,
      allOf,
      $defs,
      enum: values,
    } = node as Record<string, unknown>;
    if (typeof description === 'string') parts.push(description);
    if (Array.isArray(values)) parts.push(values.filter((value) => typeof value === 'string').join(' '));
    for (const [name, property] of Object.entries(properties ?? {})) {
      parts.push(name);
      visitSchema(property, depth + 1);
    }
    for (const child of [items, anyOf, oneOf, allOf, Object.values($defs ?? {})].flat()) visitSchema(child, depth + 1);
  };
  visitSchema(schema, 0);
  return parts.join('\n');
}

/**
 * Returns the texts to embed; the document's vector is their mean. The first is self-contained. The name, parameters
 * and examples get separate passages so that a long description does not dilute them.
 */
export function getPassages(document: SearchDocument): string[] {
  const { groupName = '', description = '', labels = [], examples = [], details } = document;
  const name = splitIdentifier(document.name);
  const passages = [
    `${splitIdentifier(groupName)} ${name}: ${[description, ...labels].join('\n')}`,
    name,
    description,
    ...(details ? [`${name}: ${details.slice(0, MAX_DETAILS_LENGTH)}`] : []),
    ...examples.slice(0, MAX_EMBEDDED_EXAMPLES),
  ];
  return [...new Set(passages.map((passage) => passage.slice(0, MAX_PASSAGE_LENGTH).trim()))].filter(Boolean);
}
