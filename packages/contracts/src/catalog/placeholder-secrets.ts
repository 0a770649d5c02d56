import type { ServerSettings } from './server.ts';

/** Variable references of shells, template engines and secret stores, and the stand-in text of documentation. */
const PLACEHOLDER_STYLES = [
  /^\$(?:\{.*\}|\(.*\)|env:\w+|[A-Z][A-Z\d_]*|[a-z]+_\w+)$/,
  /^(?:\{\{.*\}\}|\{%.*%\}|#\{.*\}#?|<.+>|%\w+%|\{(?:(?:env|file):.+|[A-Z][A-Z_]*)\}|__[A-Z][A-Z_]*__)$/,
  /^(?:os\.environ[/[.]|os\.getenv\(|process\.env[.[]|env[:.][A-Z][A-Z\d_]*$|op:\/\/)/,
  /^(?:your[-_ ][a-z_ -]*(?:key|token|secret|password)(?:[-_ ]here)?|(?:change|replace)[-_ ]?me)$/i,
];
const SECRET_NAME = /(?:key|token|secret|password|authorization)$/i;
/** LiteLLM's reference to a request header in a stdio server's `env`, which is resolved on each call. */
const HEADER_REFERENCE = /^\$\{X-[^}]+\}$/i;

export const PLACEHOLDER_SECRET_MESSAGE =
  'the value is a placeholder, not a secret. Set the secret itself or, in the config file, ${NAME} or os.environ/NAME.';

/** Whether `secret`, without a prefix such as `Bearer ` or `sk-`, is a placeholder that nothing has replaced. */
export function isPlaceholder(secret: string): boolean {
  const text = secret.trim().replace(/^(?:(?:bearer|basic|token) +)?(?:sk-)?/i, '');
  return PLACEHOLDER_STYLES.some((style) => style.test(text));
}

/** Returns the path of each credential in `settings` that is a placeholder. */
export function findPlaceholderSecrets(settings: ServerSettings): string[][] {
  const fields = (['auth_value', 'client_secret'] as const).filter((field) => isPlaceholder(settings[field] ?? ''));
  const entries = (['env', 'static_headers'] as const).flatMap((field) =>
    Object.entries(settings[field])
      .filter(([name, value]) => SECRET_NAME.test(name) && isPlaceholder(value))
      .filter(([, value]) => field !== 'env' || !HEADER_REFERENCE.test(value))
      .map(([name]) => [field, name]),
  );
  return [...fields.map((field) => [field]), ...entries];
}
