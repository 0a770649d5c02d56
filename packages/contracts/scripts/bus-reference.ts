import { ERROR_CODES } from '../src/errors.ts';
import { getPublicSubject, SERVICES, type Operation } from '../src/operation.ts';
import { PUBLIC_OPERATIONS } from '../src/api/index.ts';
import { toJsonSchema, type JsonSchema } from '../src/openapi/json-schema.ts';

const ACCESS_LABELS: Record<string, string> = { key: 'any key', viewer: 'admin or viewer', admin: 'admin' };

function formatType(schema: JsonSchema): string {
  if (schema.anyOf) return [...new Set(schema.anyOf.map(formatType))].filter((type) => type !== 'null').join(' or ');
  if (schema.enum) return schema.enum.join(' or ');
  if (schema.type === 'array') return `[${formatType((schema.items ?? {}) as JsonSchema)}]`;
  return [schema.type ?? 'any'].flat().join(' or ');
}

function formatFields(schema: JsonSchema, withTypes: boolean): string {
  if (schema.type === 'array') return `an array of: ${formatFields((schema.items ?? {}) as JsonSchema, withTypes)}`;
  if (!schema.properties) return formatType(schema);
  const fields = Object.entries(schema.properties).map(([name, field]) => {
    if (!withTypes) return `\`${name}\``;
    return `\`${name}${schema.required?.includes(name) ? '' : '?'}\` ${formatType(field as JsonSchema)}`;
  });
  return fields.join(', ') || 'nothing';
}

function formatOperation(operation: Operation): string {
  const route = operation.http?.[0];
  const asHttp = route && `As \`${route.method} ${route.path}\``;
  const data = asHttp ?? formatFields(toJsonSchema(operation.request, 'input'), true);
  const result = route ? '' : formatFields(toJsonSchema(operation.response, 'output'), false);
  return `| \`${getPublicSubject(operation)}\` | ${operation.summary} | ${ACCESS_LABELS[operation.access]} | ${data} | ${result} |`;
}

export function createBusReference(): string {
  const services = SERVICES.flatMap((service) => [
    `\n## ${service}\n`,
    '| Subject | Description | Access | `data` | `result` |\n|---|---|---|---|---|',
    ...PUBLIC_OPERATIONS.filter((operation) => operation.service === service).map(formatOperation),
  ]);
  return [
    '# Bus subjects and error codes\n',
    'Generated from `packages/contracts` by `npm run reference`. [Calling services directly](bus.md) explains the packets.',
    'A subject with an HTTP route takes its path, query and body fields as one object, and `/docs` on a gateway shows them.',
    ...services,
    '\n## Error codes\n',
    'Over HTTP the code is in the header `x-toolgate-error`.\n',
    '| Code | Meaning |\n|---|---|',
    ...Object.entries(ERROR_CODES).map(([code, meaning]) => `| \`${code}\` | ${meaning} |`),
    '',
  ].join('\n');
}
