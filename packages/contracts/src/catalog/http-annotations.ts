import type { HttpMethod } from './http-binding.ts';

function splitList(text: string): Set<string> {
  return new Set(text.trim().split(/\s+/));
}

const READ_VERBS = splitList(`
  get list read fetch find search query retrieve show describe check lookup view watch download count compare
  is has can preview`);

/** Verbs that are rarely a noun or an adjective in an API. */
const WRITE_VERBS = splitList(`
  activate add approve assign cancel clear close create deactivate delete deregister destroy disable disconnect
  dismiss enable erase execute flush insert install invalidate kick kill logoff logout modify pause publish purge
  reboot regenerate register reject remove rename resend reset restart restore revoke rotate send set shutdown signout
  start stop submit subscribe suspend terminate truncate unarchive unassign unban unblock unfollow uninstall unlink
  unlock unpin unpublish unregister unsubscribe update upload upsert wipe`);

/** Also nouns or adjectives (`/issues/open`, `/archive`), so they count only where a name has its verb. */
const AMBIGUOUS_WRITE_VERBS = splitList(`
  accept archive ban block confirm connect deploy drop edit invite join leave lock mark merge move open post push put
  refresh resume run save share sync toggle transfer trigger write`);

/** `update-history` and `uploadProgress` name a report about a write. */
const REPORT_NOUNS = splitList('history log logs progress');

const DESTRUCTIVE_VERBS = splitList('clear delete destroy erase flush purge remove reset rotate truncate wipe');
/** An id that a framework derived from the method and path, such as `get_users_delete` or `clear_cache_get`. */
const GENERATED_ID = /^get_|_get$/i;

function splitWords(name: string): string[] {
  return name
    .replaceAll(/([a-z\d])(?=[A-Z])/g, '$1 ')
    .toLowerCase()
    .replaceAll(/\b(log|sign)[ _-](out|off)\b/g, '$1$2')
    .split(/[^a-z\d]+/)
    .filter(Boolean);
}

function isWriteVerb(word = ''): boolean {
  return WRITE_VERBS.has(word) || AMBIGUOUS_WRITE_VERBS.has(word);
}

function changesState(path: string, operationId: string): boolean {
  const segments = path.replace(/[?#].*/s, '').split('/');
  const segment = segments.findLast((part) => part !== '' && !part.startsWith('{')) ?? '';
  // An RPC path such as `/auth.revoke` or `/jobs/{id}:cancel` has its verb after the last dot or colon.
  const action = (segments.at(-1)?.includes('}:') ? segments.at(-1)! : segment).replace(/\.(?:json|xml|php)$/, '');
  const actionWords = splitWords(action.split(/[.:]/).at(-1) ?? '');
  if (/[.:]/.test(action) && isWriteVerb(actionWords[0])) return true;
  const idWords = splitWords(operationId);
  const verb = idWords.find((word) => READ_VERBS.has(word) || WRITE_VERBS.has(word));
  const isReport = (words: string[]): boolean =>
    REPORT_NOUNS.has(words.at(-1) ?? '') && !words.some((word) => DESTRUCTIVE_VERBS.has(word));
  // Generators add the HTTP method to an id, so `get` does not outweigh a write verb in the rest of the id or the path.
  const isGeneratedId = GENERATED_ID.test(operationId);
  const startsWithWriteVerb = WRITE_VERBS.has(actionWords[0] ?? '') && !isReport(actionWords);
  if (startsWithWriteVerb && (isGeneratedId || verb === undefined)) return true;
  if (startsWithWriteVerb && actionWords.length === 1 && segments.at(-1) === segment) return true;
  if (operationId.startsWith('GET_') && WRITE_VERBS.has(idWords[1] ?? '')) return true;
  if (verb !== undefined && READ_VERBS.has(verb)) return false;
  if (isReport(idWords)) return false;
  // `setPassword` is a write, whereas `openIssues`, `runStatus` and `postById` are noun phrases.
  const isNounPhrase = /(?:[^su]s|^status|^info|^detail)$/.test(idWords.at(-1) ?? '') || idWords[1] === 'by';
  return verb !== undefined || (idWords.length > 1 && isWriteVerb(idWords[0]) && !isNounPhrase);
}

/** A safe HTTP method is read-only unless `path` or `operationId` says that the operation changes state. */
export function getHttpAnnotations(method: HttpMethod, path: string, operationId = ''): Record<string, boolean> {
  if (method === 'OPTIONS') return { readOnlyHint: true };
  if (method === 'GET' || method === 'HEAD') return { readOnlyHint: !changesState(path, operationId) };
  return {
    readOnlyHint: false,
    ...(method === 'DELETE' && { destructiveHint: true }),
    ...((method === 'DELETE' || method === 'PUT') && { idempotentHint: true }),
  };
}
