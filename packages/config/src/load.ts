import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { isJsonObject } from '@toolgate/json';
import {
  isAlias,
  isCollection,
  isNode,
  isPair,
  isScalar,
  LineCounter,
  parseDocument,
  visit,
  type Document,
} from 'yaml';
import { z } from 'zod';
import { UnquotedScalar, type Environment } from './environment.ts';
import type { Path } from './problem.ts';
import type { Config } from './schema.ts';
import { SetupError } from './setup-error.ts';
import { validateConfig } from './validate.ts';

/** Text copied from a web page may have U+00A0 in its indentation, or after a colon or a dash. */
const MISPLACED_NO_BREAK_SPACE = /^ *\u00A0|[:-]\u00A0/m;

export interface LoadedConfig {
  config: Config;
  /** LiteLLM settings in the file that have no effect here. */
  ignored: string[];
}

function getSourceOffset(document: Document, path: Path): number {
  const node = document.getIn(path, true);
  if (isNode(node) && node.range) return node.range[0];
  return path.length > 0 ? getSourceOffset(document, path.slice(0, -1)) : 0;
}

/** Keeps the source text of numbers, booleans and nulls, so that a string setting or a key gets `3.10` as typed. */
function preserveScalarSources(document: Document): void {
  visit(document, {
    Scalar(position, node) {
      const { value, source } = node;
      if (!source || (value !== null && typeof value !== 'number' && typeof value !== 'boolean')) return;
      if (position !== null) node.value = position === 'key' ? source : new UnquotedScalar(value, source);
    },
  });
}

/** Returns the top-level keys that define an anchor for an alias under another key. */
function findTemplateKeys(document: Document): Set<string> {
  const keysByAnchor = new Map<string, string>();
  const templateKeys = new Set<string>();
  visit(document, {
    Node(_position, node, [, , topLevelPair]) {
      if (!isPair(topLevelPair) || !isScalar(topLevelPair.key)) return;
      const key = String(topLevelPair.key.value);
      const definingKey = isAlias(node) ? keysByAnchor.get(node.source) : undefined;
      if (definingKey !== undefined && definingKey !== key) templateKeys.add(definingKey);
      if (node.anchor) keysByAnchor.set(node.anchor, key);
    },
  });
  return templateKeys;
}

/** Reads a config, or throws one error that lists all of its problems. No message repeats a value: it may be secret. */
export function parseConfig(sourceText: string, file: string, env: Environment = process.env): LoadedConfig {
  const text = sourceText.replaceAll(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });

  function throwProblems(problems: { offset: number; message: string }[]): never {
    const getLineNumber = (offset: number): number => lineCounter.linePos(offset).line;
    const lines = problems
      .toSorted((a, b) => a.offset - b.offset)
      .map(({ offset, message }) => `  line ${getLineNumber(offset)}: ${message}`);
    const heading = `${file} has ${lines.length === 1 ? 'a problem' : `${lines.length} problems`}:`;
    const noBreakSpaceOffset = text.search(MISPLACED_NO_BREAK_SPACE);
    if (noBreakSpaceOffset >= 0)
      lines.push(
        `Line ${getLineNumber(noBreakSpaceOffset)} has a no-break space, which YAML does not take for a space.`,
      );
    throw new SetupError([heading, ...lines].join('\n'));
  }

  // An unknown tag such as `!ENV NAME` or `!secret name` would otherwise be read as the text after it.
  const errors = [...document.errors, ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
  if (errors.length > 0) {
    throwProblems(errors.map(({ pos, message }) => ({ offset: pos[0], message: `not valid YAML: ${message}` })));
  }
  visit(document, {
    Alias(_key, alias, ancestors) {
      // Resolving reads the whole document, so the anchor's name is compared first.
      if (
        !ancestors.some(
          (node) => isCollection(node) && node.anchor === alias.source && node === alias.resolve(document),
        )
      )
        return;
      throwProblems([
        { offset: alias.range?.[0] ?? 0, message: 'an alias is nested inside the value that it refers to.' },
      ]);
    },
  });
  preserveScalarSources(document);
  let content: unknown;
  try {
    content = document.toJS() ?? {};
  } catch (error) {
    throwProblems([{ offset: 0, message: `not valid YAML: ${(error as Error).message}` }]);
  }
  if (!isJsonObject(content))
    throwProblems([{ offset: 0, message: 'expected settings such as `mcp_servers:` at the top level.' }]);

  const { config, problems, ignored } = validateConfig(content, env, findTemplateKeys(document));
  if (!config || problems.length > 0) {
    throwProblems(
      problems.map(({ path, message }) => ({
        offset: getSourceOffset(document, path),
        message: `${z.core.toDotPath(path)}: ${message}`,
      })),
    );
  }
  return { config, ignored: ignored.map((path) => z.core.toDotPath(path)) };
}

export async function loadConfig(file: string): Promise<LoadedConfig> {
  const bytes = await readFile(file).catch((error: NodeJS.ErrnoException) => {
    const reason = error.code === 'ENOENT' ? 'there is no such file' : error.message;
    throw new SetupError(`Cannot read the config ${file}: ${reason}.`);
  });
  if (!isUtf8(bytes) || bytes.includes(0)) throw new SetupError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  return parseConfig(new TextDecoder().decode(bytes), file);
}
