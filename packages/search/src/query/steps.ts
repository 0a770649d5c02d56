const MAX_STEPS = 5;
const ACTIONS =
  `add analy[sz]e archive book build calculate cancel check close compare compute convert copy create delete deploy
download draw e-?mail export extract fetch find generate get import insert list look make merge move multiply notify
open plot post publish put read remove rename reply run save schedule search send set share store subtract
summari[sz]e translate update upload write`
    .split(/\s+/)
    .join('|');

/** Matches sequence words, list markers, and a conjunction or punctuation before an action verb. */
const BOUNDARY = new RegExp(
  [
    String.raw`[,.]? (?:and )?(?:then|after that|afterwards|finally|lastly)\b,?`,
    String.raw`[,.] (?:and )?(?:next|also),? `,
    String.raw`(?:,? and(?: also)?|[,.?!]) (?=(?:${ACTIONS}) )`,
    String.raw`(?:^|\s)\d[.)] |\n[-*] |; `,
    '然后|接着|最后|并且|そして|それから|그리고|그 ?다음에?',
  ].join('|'),
  'i',
);

/** Splits a multi-step query into its steps. Returns an empty array for a single step. */
export function splitSteps(query: string): string[] {
  const parts = query.split(BOUNDARY);
  if (parts.length < 2) return [];
  // A lone word, as in "read and write files", shares the object of its neighbor.
  const steps = parts.map((part) => part.trim()).filter((part) => /\S\s+\S|[^ -~]{2}/.test(part));
  return steps.length < 2 ? [] : steps.slice(0, MAX_STEPS);
}
