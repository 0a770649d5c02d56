import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { stringify } from 'yaml';
import { createDocumentError, parseFrontMatter } from './front-matter.ts';

export interface SkillDocument {
  name: string;
  description: string;
  frontmatter: JsonObject;
  /** The start of the text after the front matter. */
  instructions: string;
}

const NAME_PATTERN = /^(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*$/;
/** The YAML library takes quadratic time in the keys of a map, so this also bounds the time of a parse. */
const MAX_FRONT_MATTER_CHARACTERS = 8_192;
/** Only the front matter and the start of the instructions are read here. The file is stored whole. */
const MAX_PARSED_CHARACTERS = 65_536;

/** Decodes with the encoding of the byte-order mark, or as UTF-8 if there is none. */
export function decodeDocument(content: Uint8Array): string {
  try {
    return new TextDecoder(getBOMEncoding(content) ?? 'utf-8', { fatal: true }).decode(content);
  } catch {
    throw createDocumentError('it is not UTF-8 text. Save it as UTF-8.');
  }
}

export function parseSkillDocument(content: Uint8Array): SkillDocument {
  const text = decodeDocument(content).slice(0, MAX_PARSED_CHARACTERS).replaceAll(/\r\n?/g, '\n');
  const opening = /^\s*---[ \t]*\n/.exec(text)?.[0];
  if (!opening) throw createDocumentError('it must start with a line "---", then YAML with a name and a description.');
  const closing = /^---[ \t]*$/m.exec(text.slice(opening.length));
  if (!closing || opening.length + closing.index > MAX_FRONT_MATTER_CHARACTERS) {
    throw createDocumentError(
      `the front matter must end with a line "---" within ${MAX_FRONT_MATTER_CHARACTERS} characters.`,
    );
  }

  // The opening `---` is a YAML document marker. It is parsed too, so that line numbers in errors match the file.
  const end = opening.length + closing.index;
  // Text copied from a web page can contain no-break spaces, which YAML does not treat as whitespace.
  const frontmatter = parseFrontMatter(text.slice(0, end).replaceAll('\u00A0', ' '));
  if (!isJsonObject(frontmatter))
    throw createDocumentError('the front matter must be a map with a name and a description.');
  const { name, description } = frontmatter;
  if (typeof name !== 'string' || !NAME_PATTERN.test(name)) {
    throw createDocumentError(
      `the name must be 1 to 64 lowercase letters, digits and single hyphens, such as "pdf-tools"; it is ${JSON.stringify(name)?.slice(0, 100) ?? 'missing'}.`,
    );
  }
  if (typeof description !== 'string' || description.trim() === '') {
    throw createDocumentError(
      'the front matter needs a description: text that says what the skill does and when to use it.',
    );
  }
  const instructions = text.slice(end + closing[0].length).trim();
  return { name, description: description.trim(), frontmatter, instructions };
}

export function writeSkillDocument(name: string, description: string, instructions: string): string {
  if (description.length > MAX_FRONT_MATTER_CHARACTERS) {
    throw createDocumentError(`the description is over ${MAX_FRONT_MATTER_CHARACTERS} characters.`);
  }
  return `---\n${stringify({ name, description }, { lineWidth: 0 })}---\n\n${instructions}\n`;
}
