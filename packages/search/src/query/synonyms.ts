import { tokenize } from '../text/terms.ts';

export type SynonymGroups = readonly (readonly string[])[];

interface Phrase {
  readonly terms: readonly string[];
  readonly text: string;
  readonly group: readonly string[];
}

/** Groups of words or phrases that mean the same. */
export class SynonymMap {
  private readonly byFirstTerm: Map<string | undefined, Phrase[]>;

  constructor(groups: SynonymGroups) {
    const phrases = groups.flatMap((group) => group.map((text) => ({ terms: tokenize(text), text, group })));
    this.byFirstTerm = Map.groupBy(phrases, ({ terms }) => terms[0]);
  }

  /** Returns the synonyms of every phrase that occurs in `text`. */
  findSynonyms(text: string): string[] {
    if (this.byFirstTerm.size === 0) return [];
    const terms = tokenize(text);
    const others = new Set<string>();
    terms.forEach((term, index) => {
      for (const phrase of this.byFirstTerm.get(term) ?? []) {
        if (!phrase.terms.every((part, offset) => terms[index + offset] === part)) continue;
        for (const other of phrase.group) if (other !== phrase.text) others.add(other);
      }
    });
    return [...others];
  }
}

/** Phrases such as "open a ticket" imply "create". With "the", the object already exists. */
export const CREATE_INTENT = /\b(?:open|file|raise|submit|add|post|publish) (?:an?|another|new)\b/i;

/** Synonym groups common in software, keyed by stemmed term. */
export const BUILT_IN_SYNONYMS: ReadonlyMap<string, readonly string[]> = new Map(
  [
    'create make generate new build',
    'delete remove erase',
    'update edit modify change',
    'get fetch retrieve',
    'search find lookup',
    'write save',
    'run execute',
    'start launch begin',
    'stop terminate kill',
    'calculate compute',
    'summarize summarise summary',
    'analyze analyse analysis',
    'folder directory',
    'image picture photo',
    'mail email',
    'chart graph plot',
    'price cost',
    'database db',
    'repository repo',
    'documentation docs',
    'information info',
    'website webpage site',
  ]
    .map(tokenize)
    .flatMap((group) => group.map((term) => [term, group] as const)),
);
