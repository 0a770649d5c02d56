import type { Corpus, Entry } from './indexes/corpus.ts';
import { tokenize } from './text/terms.ts';

export interface LintFinding {
  readonly rule: 'too_short' | 'vague' | 'near_duplicate';
  readonly message: string;
  /** The id of the item that it nearly duplicates. */
  readonly similarTo?: string;
}

const MIN_TERMS = 3;
const MIN_SPECIFIC_TERMS = 2;
const DUPLICATE_OVERLAP = 0.85;
const MAX_DUPLICATE_CANDIDATES = 5;
const MAX_SEARCH_TERMS = 12;
const GENERIC_TERMS = new Set(
  tokenize(
    `tool function method helper utility endpoint api handle process manage perform operation action task thing stuff
    data information info item object value input output result request various general generic misc miscellaneous
    several different multiple use useful related relevant provide get return run execute work todo tbd description`,
  ),
);

/** Reports a description that is too short, too generic or nearly identical to another. */
export function lintDescription<Item>(corpus: Corpus<Item>, { document, slot }: Entry<Item>): LintFinding[] {
  const terms = new Set(tokenize(document.description ?? ''));
  const findings: LintFinding[] = [];
  if (terms.size < MIN_TERMS) {
    findings.push({ rule: 'too_short', message: 'Say in a sentence what it does, to what, and what it returns.' });
  } else if (terms.difference(GENERIC_TERMS).size < MIN_SPECIFIC_TERMS) {
    findings.push({ rule: 'vague', message: 'These words would fit any tool. Name the action and its object.' });
  }

  const { keywords } = corpus;
  const rarest = [...terms].sort(
    (term, other) => keywords.getDocumentFrequency(term) - keywords.getDocumentFrequency(other),
  );
  const weights = new Map(rarest.slice(0, MAX_SEARCH_TERMS).map((term) => [term, 1]));
  const duplicate = keywords
    .search(weights, MAX_DUPLICATE_CANDIDATES, { ...corpus.createSlotFilter(), isAllowed: (other) => other !== slot })
    .map((other) => corpus.getEntry(other).document)
    .find(({ description = '' }) => {
      const others = new Set(tokenize(description));
      return terms.intersection(others).size >= DUPLICATE_OVERLAP * terms.union(others).size;
    });
  if (duplicate) {
    const message = `It reads nearly the same as ${duplicate.aliases?.[0] ?? duplicate.name}. Say when to use which.`;
    findings.push({ rule: 'near_duplicate', message, similarTo: duplicate.id });
  }
  return findings;
}
