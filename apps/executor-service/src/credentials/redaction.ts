import type { ServerDefinition } from '@toolgate/contracts/catalog';
import { listUrlSecrets } from '@toolgate/encryption';
import type { UpstreamCredential } from './credential.ts';

/** Redacting shorter values, such as `1` or `true`, would make the text unreadable. */
const MIN_SECRET_LENGTH = 6;

/**
 * Lists `value` and the substrings that may be quoted alone: the token of `Bearer token`, the value of `--key=value`.
 */
function listSecretParts(value: string | undefined): string[] {
  return value === undefined ? [] : [value, ...value.split(/[\s=]/).slice(1)];
}

export function redactValues(text: string, values: (string | undefined)[]): string {
  const secrets = values.flatMap(listSecretParts).filter(({ length }) => length >= MIN_SECRET_LENGTH);
  return secrets
    .toSorted((a, b) => b.length - a.length)
    .reduce((redacted, secret) => redacted.replaceAll(secret, '[redacted]'), text);
}

/** Redacts the server's secrets in upstream `text`, such as an error message that quotes a rejected token. */
export function redactServerSecrets(text: string, server: ServerDefinition, credential: UpstreamCredential): string {
  const url = server.url === undefined ? undefined : new URL(server.url);
  return redactValues(text, [
    server.url,
    ...listUrlSecrets(server.url ?? ''),
    url?.search.slice(1),
    ...(url?.searchParams.values() ?? []),
    server.auth_value,
    server.client_secret,
    ...Object.values(credential.headers),
    ...Object.values(credential.env ?? {}),
    // Absolute paths and flags without a value are not secret, and are needed to understand an error.
    ...server.args.filter((argument) => !/^(?:\/|[A-Za-z]:\\|--?[a-z-]+$)/.test(argument)),
  ]);
}
