import { isDeepStrictEqual } from 'node:util';
import { ToolgateError } from '@toolgate/contracts';
import { isHttpUrl, type ServerSettings } from '@toolgate/contracts/catalog';
import type { JsonObject } from '@toolgate/json';

const SECRET_FIELDS = ['auth_value', 'client_secret', 'static_headers', 'env'] as const;
type SecretField = (typeof SECRET_FIELDS)[number];

function getOrigin(url: string | undefined): string | undefined {
  return url !== undefined && isHttpUrl(url) ? URL.parse(url)?.origin : undefined;
}

/** The program or server origin that receives the secret in `field`, followed by any OAuth endpoints that do. */
function listRecipients(settings: ServerSettings, field: SecretField): (string | undefined)[] {
  if (field === 'env') return [settings.command];
  const oauthUrls = field === 'client_secret' ? [settings.token_url, settings.authorization_url] : [];
  return [settings.url ?? settings.spec_path, ...oauthUrls].map(getOrigin);
}

function hasNewRecipient(before: ServerSettings, after: ServerSettings, field: SecretField): boolean {
  const recipients = listRecipients(after, field);
  return recipients[0] !== undefined && !isDeepStrictEqual(recipients, listRecipients(before, field));
}

/** Whether `restored` holds a stored secret that the request omitted or sent in its masked form. */
function keepsStoredSecret(sent: unknown, restored: ServerSettings[SecretField]): boolean {
  if (typeof restored !== 'object') return Boolean(restored) && restored !== sent;
  return Object.entries(restored).some(([name, value]) => (sent as JsonObject | undefined)?.[name] !== value);
}

/** A stored secret goes only to the recipient that it was entered for. `sent` holds the fields of the request. */
export function assertSecretsResent(before: ServerSettings, after: ServerSettings, sent: JsonObject): void {
  const fields = SECRET_FIELDS.filter(
    (field) => hasNewRecipient(before, after, field) && keepsStoredSecret(sent[field], after[field]),
  );
  if (fields.length === 0) return;
  const message = `${fields.join(', ')}: the server's origin or command changes, so the stored credential is not reused. Send it again, or send null to delete it.`;
  throw new ToolgateError('invalid_request', message, { param: fields[0] });
}

/** For an update that sets `auth_type` to `none`. */
export function removeCredentials(settings: ServerSettings): ServerSettings {
  const { auth_value: _value, client_id: _id, client_secret: _secret, oauth2_flow: _flow, ...remaining } = settings;
  return remaining;
}
