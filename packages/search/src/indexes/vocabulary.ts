import { distance } from 'fastest-levenshtein';

const MIN_TERM_LENGTH = 4;
const MIN_LENGTH_FOR_ONE_EDIT = 5;
const MIN_LENGTH_FOR_TWO_EDITS = 9;
const MAX_BUCKET_SIZE = 2_000;
const ALPHABETIC = /^[\p{Ll}]+$/u;

/** The terms of an index, bucketed by prefix and by first letter plus length for fuzzy lookup. */
export class Vocabulary {
  private readonly buckets = new Map<string, Set<string>>();

  add(term: string): void {
    for (const key of listBucketKeys(term))
      this.buckets.set(key, (this.buckets.get(key) ?? new Set<string>()).add(term));
  }

  delete(term: string): void {
    for (const key of listBucketKeys(term)) {
      const bucket = this.buckets.get(key);
      if (bucket?.delete(term) && bucket.size === 0) this.buckets.delete(key);
    }
  }

  /** Terms that begin with this one, or with which it begins: `photo` and `photograph`. */
  findPrefixMatches(term: string): string[] {
    const matches: string[] = [];
    for (const other of this.getBucket(term.slice(0, MIN_TERM_LENGTH))) {
      if (other !== term && (other.startsWith(term) || term.startsWith(other))) matches.push(other);
    }
    return matches;
  }

  /** Returns the terms that `term` may be a misspelling of. The first letter is assumed to be correct. */
  findCorrections(term: string): string[] {
    if (term.length < MIN_TERM_LENGTH || !ALPHABETIC.test(term)) return [];
    const maxEdits = term.length < MIN_LENGTH_FOR_ONE_EDIT ? 0 : term.length < MIN_LENGTH_FOR_TWO_EDITS ? 1 : 2;
    const corrections: string[] = [];
    for (let length = term.length - maxEdits; length <= term.length + maxEdits; length++) {
      for (const other of this.getBucket(term[0]! + length)) {
        // One edit leaves either the second letter or the last as it was.
        if (maxEdits < 2 && other[1] !== term[1] && other.at(-1) !== term.at(-1)) continue;
        if (isTransposition(term, other) || distance(term, other) <= maxEdits) corrections.push(other);
      }
    }
    return corrections;
  }

  /** A bucket above `MAX_BUCKET_SIZE` contains generated identifiers, and is skipped. */
  private getBucket(key: string): Iterable<string> {
    const bucket = this.buckets.get(key);
    return bucket && bucket.size <= MAX_BUCKET_SIZE ? bucket : [];
  }
}

function listBucketKeys(term: string): string[] {
  return term.length >= MIN_TERM_LENGTH && ALPHABETIC.test(term)
    ? [term.slice(0, MIN_TERM_LENGTH), term[0]! + term.length]
    : [];
}

function isTransposition(term: string, other: string): boolean {
  let index = 0;
  while (index < term.length && term[index] === other[index]) index++;
  return (
    term[index] === other[index + 1] &&
    term[index + 1] === other[index] &&
    term.slice(index + 2) === other.slice(index + 2)
  );
}
