/** Greetings and polite phrases that carry no search intent. */
const FILLER_PHRASES = new RegExp(
  String.raw`\b(?:${[
    String.raw`(?:hi|hello|hey)(?: there)?(?=[,!.])`,
    String.raw`please|kindly|thanks?(?: you)?(?: (?:so|very) much| in advance)?(?=[,!.]|$)`,
    String.raw`(?:can|could|would|will) you(?: (?:please|kindly|possibly))?(?: (?:tell|give|show|provide) (?:me|us)(?: with)?)?`,
    String.raw`(?:help|assist) (?:me|us)(?: (?:to|with|in))?`,
    String.raw`(?:tell|give|show|provide) (?:me|us)(?: with)?|let me know|for (?:me|us)`,
    String.raw`(?:i|we)(?:['’]d| would)? (?:really |just |also )?(?:like|love|want|need|wish)(?: you)?(?: to(?: know)?)?`,
    String.raw`(?:i|we)(?:['’]m|['’]re| am| are| was| were) (?:looking (?:for|to)|trying to|interested in|wondering(?: if)?|curious about)`,
    String.raw`is it possible to|is there a way to|how (?:do|can|should) (?:i|we)|do you know`,
    String.raw`(?:is there |find |do you have )?(?:an?|any|some) (?:tool|function|agent|skill)s? (?:that can|that|which|to|for)`,
  ].join('|')})\b[,!]?`,
  'gi',
);

export const URL_PATTERN = /\bhttps?:\/\/[^\s"'<>]*[^\s"'<>.,;:!?)\]]/g;
export const EMAIL_PATTERN = /(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+/g;
export const PATH_PATTERN = /(?<![\w./\\:~-])(?:~|\.{1,2}|[A-Za-z]:)?(?:[/\\][\w.-]*\w){2,}/g;

/**
 * Removes filler phrases and replaces each URL, email address and path with its type, to resemble a tool description.
 */
export function rewriteQuery(query: string): string {
  const rewritten = query
    .replaceAll(URL_PATTERN, (url) => `${URL.parse(url)?.hostname.split('.').at(-2) ?? ''} url`)
    .replaceAll(EMAIL_PATTERN, 'email address')
    .replaceAll(PATH_PATTERN, (path) => {
      const extension = /\.(\w+)$/.exec(path)?.[1];
      return extension ? `${extension} file` : 'folder';
    })
    .replaceAll(FILLER_PHRASES, '')
    .replaceAll(/\s{2,}/g, (space) => (space.includes('\n') ? '\n' : ' '))
    .trim();
  return /[\p{L}\p{N}]/u.test(rewritten) ? rewritten : query.trim();
}
