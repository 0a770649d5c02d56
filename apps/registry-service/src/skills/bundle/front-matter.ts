import { ToolgateError } from '@toolgate/contracts';
import { SKILL_FILE } from '@toolgate/contracts/registry';
import { isScalar, LineCounter, parseDocument, visit, type Document } from 'yaml';

/** A description that starts as plain text. The parts cannot overlap, so matching is linear. */
const PLAIN_DESCRIPTION = /^description:[ \t]+(?=[^\s"'|>[{&*!#]|#\S)/;
const CONTINUATION_LINE = /^[ \t]+(?:[^\s#]|#\S)/;

export function createDocumentError(reason: string): ToolgateError {
  return new ToolgateError('invalid_request', `${SKILL_FILE}: ${reason}`);
}

/** Quotes a plain description where needed: `Use when: ...` is invalid YAML, and `#` truncates `Fix issue #12`. */
function quoteDescription(source: string): string {
  const lines = source.split('\n');
  const start = lines.findIndex((line) => PLAIN_DESCRIPTION.test(line));
  if (start < 0) return source;
  let end = start + 1;
  for (let index = end; index < lines.length; index++) {
    const line = lines[index]!;
    if (CONTINUATION_LINE.test(line) && !line.includes(': ')) end = index + 1;
    else if (line.trim() !== '') break;
  }
  const text = lines.slice(start, end).join('\n').slice('description:'.length).trim();
  if (/\s#(?:\s|$)/.test(text)) {
    throw createDocumentError(
      `the description at line ${start + 1} has " # ", which starts a YAML comment. Quote the description, or move the comment to its own line.`,
    );
  }
  if (!/:(?:\s|$)|(?:^|\s)#|^[@`%]/.test(text)) return source;
  return lines.toSpliced(start, end - start, `description: '${text.replaceAll("'", "''")}'`).join('\n');
}

/** Rejects valid YAML that drops some of the author's text. */
function assertNoDroppedText(document: Document, lineCounter: LineCounter): void {
  const description = document.get('description', true);
  visit(document, {
    Scalar(_key, node) {
      const { line } = lineCounter.linePos(node.range?.[0] ?? 0);
      if (node.type === 'PLAIN' && /^\d/.test(node.comment ?? '')) {
        throw createDocumentError(
          `the value at line ${line} is cut at " #", which starts a YAML comment. Quote the value.`,
        );
      }
    },
  });
  if (
    isScalar(description) &&
    description.type === 'PLAIN' &&
    (description.anchor ||
      /^\S/.test(description.comment ?? '') ||
      (description.tag && description.tag !== 'tag:yaml.org,2002:str'))
  ) {
    throw createDocumentError(
      'YAML reads part of the description as an anchor (&), a tag (!) or a comment (#). Quote the description.',
    );
  }
}

export function parseFrontMatter(source: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(quoteDescription(source), { lineCounter, prettyErrors: false, logLevel: 'error' });
  const [syntaxError] = document.errors;
  if (syntaxError) {
    throw createDocumentError(
      `the front matter is not YAML at line ${lineCounter.linePos(syntaxError.pos[0]).line}: ${syntaxError.message}`,
    );
  }
  assertNoDroppedText(document, lineCounter);
  try {
    return JSON.parse(JSON.stringify(document.toJS()));
  } catch {
    throw createDocumentError('the front matter has an alias that is unknown, circular or repeated too often.');
  }
}
