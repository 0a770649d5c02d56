import { isHttpUrl, type ServerSettings } from '@toolgate/contracts/catalog';
import { maskUrl } from '@toolgate/encryption';

const MASK = '***';

const FLAG = /^(?:-[a-zA-Z]|--[a-z][a-z-]{0,30})(?==|$)/;

/** Any argument may be a secret, so only the names of flags are shown. */
function redactArgument(argument: string): string {
  const flag = FLAG.exec(argument)?.[0];
  if (flag === undefined) return MASK;
  return flag === argument ? flag : `${flag}=${MASK}`;
}

/** `command` may contain a whole command line. */
function redactCommand(command: string): string {
  const [program, ...rest] = command.split(' ');
  return [program?.includes('=') ? MASK : program, ...rest.map(redactArgument)].join(' ');
}

const maskValue = (): string => MASK;

/** How to show each setting that may hold a secret. For a list or a map it applies to every value. */
const REDACTORS: [keyof ServerSettings, (secret: string) => string][] = [
  ['url', maskUrl],
  ['token_url', maskUrl],
  ['spec_path', (path) => (isHttpUrl(path) ? maskUrl(path) : path)],
  ['command', redactCommand],
  ['args', redactArgument],
  ['env', maskValue],
  ['static_headers', maskValue],
  ['auth_value', maskValue],
  ['client_secret', maskValue],
];

type Secret = string | string[] | Record<string, string>;

function mapSecret(secret: Secret, change: (text: string, key?: string | number) => string): Secret {
  if (typeof secret === 'string') return change(secret);
  if (Array.isArray(secret)) return secret.map(change);
  return Object.fromEntries(Object.entries(secret).map(([name, text]) => [name, change(text, name)]));
}

export function redactSettings(settings: ServerSettings): ServerSettings {
  const shown: Record<string, unknown> = { ...settings };
  for (const [field, redactor] of REDACTORS) {
    if (shown[field] !== undefined) shown[field] = mapSecret(shown[field] as Secret, (text) => redactor(text));
  }
  return shown as ServerSettings;
}

/**
 * Restores each secret that was sent in its redacted form, so that a client can read, edit and write back a server.
 * `unmatched` lists the fields that still contain the mask, which must not be saved.
 */
export function restoreRedacted(
  sent: ServerSettings,
  stored: ServerSettings,
): { settings: ServerSettings; unmatched: string[] } {
  const settings: Record<string, unknown> = { ...sent };
  const unmatched = new Set<string>();
  for (const [field, redactor] of REDACTORS) {
    if (sent[field] === undefined) continue;
    const secret = stored[field] as Record<string | number, unknown> | undefined;
    // Arguments are matched by index, which is valid only if their count is unchanged.
    const moved = field === 'args' && sent.args.length !== stored.args.length;
    settings[field] = mapSecret(sent[field] as Secret, (text, key) => {
      const before = key === undefined ? secret : secret?.[key];
      if (typeof before === 'string' && !moved && [before, redactor(before)].includes(text)) return before;
      if (text.includes(MASK)) unmatched.add(field);
      return text;
    });
  }
  return { settings: settings as ServerSettings, unmatched: [...unmatched] };
}
