import { copyString } from '@toolgate/json';
import { LRUCache } from 'lru-cache';
import { stem } from 'porter2';
import { STOP_WORDS } from './stop-words.ts';

/** Scripts that put no spaces between words, and Korean, which joins particles to them. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const RUN = new RegExp(String.raw`([[${UNSPACED}]&&[\p{L}\p{M}]]+)|[[\p{L}\p{M}\p{N}]--[${UNSPACED}]]+`, 'gv');
const ASCII_RUN = /[a-zA-Z0-9]+/g;
const NOT_ASCII = /[^ -~\s]/;
const WORD_PART = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}]+|\p{N}+/gu;
const LATIN_ACCENTS = /(?<=\p{sc=Latin})\p{M}+/gu;
/** Normalization sorts a run of combining marks in quadratic time. Unicode's stream-safe format allows 30. */
const EXCESS_MARKS = /([\p{M}\uFF9E\uFF9F]{30})[\p{M}\uFF9E\uFF9F]+/gu;
/** Porter2 does not stem `pdfs`, which has no vowel. */
const ACRONYM_PLURAL = /(?<=^[^aeiouy]{2,})s$/;
const HAN = /\p{sc=Han}/u;
const HANGUL = /^\p{sc=Hangul}/u;
/** Anything longer is a hash or encoded data. */
const MAX_WORD_LENGTH = 80;

const termsByWord = new LRUCache<string, readonly string[]>({ max: 50_000, memoMethod: splitWord });

/** Turns text into index terms: identifiers are split, English is stemmed, and unspaced scripts become bigrams. */
export function tokenize(text: string): string[] {
  const terms: string[] = [];
  if (!NOT_ASCII.test(text)) {
    for (const word of text.match(ASCII_RUN) ?? []) addWord(word, terms);
    return terms;
  }
  for (const [run, unspaced] of foldAccents(text).matchAll(RUN)) {
    if (unspaced) addBigrams(unspaced, terms);
    else addWord(run, terms);
  }
  return terms;
}

/** An identifier as words: `getHTTPStatus_v2` gives `get HTTP Status v 2`. */
export function splitIdentifier(identifier: string): string {
  return (identifier.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).flatMap((word) => word.match(WORD_PART) ?? []).join(' ');
}

/** The form in which names are compared, so that `view image` names `view_image` and `viewImage`. */
export function normalizeName(name: string): string {
  return name.toLowerCase().replaceAll(/[^\p{L}\p{N}]+/gu, '');
}

function foldAccents(text: string): string {
  return text.replaceAll(EXCESS_MARKS, '$1').normalize('NFKD').replaceAll(LATIN_ACCENTS, '').normalize('NFC');
}

function addWord(word: string, terms: string[]): void {
  if (word.length > MAX_WORD_LENGTH) return;
  // `peek` skips the LRU update, which costs more than an occasional cache miss.
  for (const term of termsByWord.peek(word) ?? termsByWord.memo(copyString(word))) terms.push(term);
}

function splitWord(word: string): string[] {
  const parts: string[] = word.match(WORD_PART) ?? [];
  // `GitHub` must also match `github`.
  if (parts.length === 2) parts.push(word);
  return parts
    .map((part) => part.toLowerCase())
    .filter((part) => !STOP_WORDS.has(part))
    .map((part) => stem(part.replace(ACRONYM_PLURAL, '')));
}

function addBigrams(run: string, terms: string[]): void {
  let previous = '';
  for (const character of run) {
    if (previous) terms.push(previous + character);
    // One Han character can be a word, and so can the first syllable of a Korean one.
    if (HAN.test(character) || (!previous && (run === character || HANGUL.test(run)))) terms.push(character);
    previous = character;
  }
}
