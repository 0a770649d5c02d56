import { unescape } from 'node:querystring';

const MAX_WORDS_PER_SEGMENT = 6;
/** `server`, `oauth2`, `a2a`, `v1beta1` or a small number. */
const WORD =
  /^(?:[A-Z]?[a-z]{1,15}\d{0,2}|(?:[A-Z][a-z]+)?(?:Agent|Server)|[a-z]\d{1,2}[a-z]|v\d{1,2}(?:alpha|beta)\d?|\d{1,2}|API|MCP|A2A|)$/;
const CONSONANT_RUN = /[b-df-hj-np-tv-xz]{6}/i;
const DATE = /^\d{4}-\d\d-\d\d$/;
const SECRET_WORD = /^(?:sk|pk|pat|tok|(?:api)?key|token|secret|password)$/i;
/** A segment such as `/s/` or `/hooks/` that conventionally precedes a token. */
const TOKEN_PREFIX = /^(?:[kst]|(?:web)?hooks?)$/i;
const TOKEN_LIKE_WORD = /secret|password|^[a-f]{8,}$/i;
const PARAMETER_NAME = /^[A-Za-z_.-]{1,32}$/;

/** Hosted servers put tokens in the path, so a segment is public only if it reads as a few words. */
function isPublicSegment(segment: string, previousSegment = ''): boolean {
  if (segment === '' || DATE.test(segment)) return true;
  if (SECRET_WORD.test(previousSegment) || TOKEN_PREFIX.test(previousSegment)) return false;
  const words = segment.replace(/^[@.]/, '').split(/[-_.]/);
  if (words.length > MAX_WORDS_PER_SEGMENT) return false;
  if (words.length > 1 && words.some((word) => SECRET_WORD.test(word))) return false;
  return words.every((word) => WORD.test(word) && !CONSONANT_RUN.test(word) && !TOKEN_LIKE_WORD.test(word));
}

function replacePathSecrets(pathname: string, replace: (secret: string) => string): string {
  return pathname
    .split('/')
    .map((segment, index, segments) => (isPublicSegment(segment, segments[index - 1]) ? segment : replace(segment)))
    .join('/');
}

function replaceParameterSecret(parameter: string, replace: (secret: string) => string): string {
  const [name = '', value] = parameter.split('=', 2);
  return value && PARAMETER_NAME.test(name)
    ? `${name}=${replace(parameter.slice(name.length + 1))}`
    : replace(parameter);
}

function replaceSecrets(url: URL, replace: (secret: string) => string): string {
  const userinfo = [url.username, url.password].filter(Boolean).map((part) => replace(part));
  const parameters = url.search.slice(1).split('&').filter(Boolean);
  return [
    `${url.protocol}//`,
    userinfo.length > 0 ? `${userinfo[0]}@` : '',
    url.host,
    replacePathSecrets(url.pathname, replace),
    parameters.length > 0 ? '?' : '',
    parameters.map((parameter) => replaceParameterSecret(parameter, replace)).join('&'),
    url.hash && `#${replace(url.hash.slice(1))}`,
  ].join('');
}

/** The userinfo, query values, fragment and token-like path segments of `text`, both encoded and decoded. */
export function listUrlSecrets(text: string): string[] {
  const url = URL.parse(text);
  const secrets = new Set<string>();
  if (!url) return [];
  replaceSecrets(url, (secret) => {
    secrets.add(secret).add(unescape(secret));
    return secret;
  });
  return [...secrets];
}

/** Replaces each secret in a server or agent URL with `mask`. Text that is not a URL is masked whole. */
export function maskUrl(text: string, mask = '***'): string {
  const url = URL.parse(text);
  if (!url?.host) return mask;
  const masked = replaceSecrets(url, () => mask);
  return masked === url.href ? text : masked;
}
