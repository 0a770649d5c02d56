import { createHash } from 'node:crypto';
import { SkillCatalogError, skillEntry } from '@modelcontextprotocol/server/ext/skills';
import { ToolgateError, toStorableText } from '@toolgate/contracts';
import { SKILL_FILE } from '@toolgate/contracts/registry';
import { parseSkillDocument, type SkillDocument } from './skill-document.ts';

export interface BundleFile {
  path: string;
  content: Uint8Array<ArrayBuffer>;
}

/** A validated skill. File contents are unmodified, and paths are relative to the directory of SKILL.md. */
export interface SkillBundle extends SkillDocument {
  files: (BundleFile & { digest: string })[];
  digest: string;
  /**
   * The error that strict MCP clients report for SKILL.md, which Toolgate parses more leniently. Null if it is valid.
   */
  validationError: string | null;
}

export interface BundleLimits {
  skill_files: number;
  skill_bytes: number;
}

export const MAX_PATH_BYTES = 1024;
const METADATA_FILE_PATTERN = /(^|\/)(__MACOSX|\.git|\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini)(\/|$)/i;
const ENV_FILE_PATTERN = /(^|\/)\.env(\.(?!example$|sample$|template$)[^/]+)?$/i;

export function createInvalidSkillError(message: string, cause?: unknown): ToolgateError {
  return new ToolgateError('invalid_request', message, { cause });
}

/** Whether `path` is metadata of git or a file manager, or an `.env` file, which can contain secrets. */
export function isIgnoredPath(path: string): boolean {
  return METADATA_FILE_PATTERN.test(path) || ENV_FILE_PATTERN.test(path);
}

/** Normalizes to forward slashes and Unicode NFC, since Windows writes backslashes and macOS writes NFD. */
export function normalizePath(rawPath: string): string {
  const quotedPath = JSON.stringify(rawPath.slice(0, 200));
  if (!rawPath.isWellFormed() || /\p{Cc}/u.test(rawPath) || Buffer.byteLength(rawPath) > MAX_PATH_BYTES) {
    throw createInvalidSkillError(
      `The path ${quotedPath} contains a control character or is longer than ${MAX_PATH_BYTES} bytes.`,
    );
  }
  const segments = rawPath.normalize('NFC').split(/[\\/]/);
  if (segments.includes('..') || /^([\\/]|[a-z]:)/i.test(rawPath)) {
    throw createInvalidSkillError(`The path ${quotedPath} leaves the skill's directory.`);
  }
  return segments.filter((segment) => segment !== '' && segment !== '.').join('/');
}

/** Counts files and bytes incrementally, so that reading stops as soon as a limit is exceeded. */
export class BundleSizeCounter {
  private fileCount = 0;
  private byteCount = 0;

  constructor(private readonly limits: BundleLimits) {}

  addFile(bytes: number): void {
    const { skill_files, skill_bytes } = this.limits;
    if (++this.fileCount > skill_files) {
      throw new ToolgateError(
        'too_large',
        `The skill has more than ${skill_files} files (toolgate.limits.skill_files).`,
      );
    }
    if ((this.byteCount += bytes) > skill_bytes) {
      throw new ToolgateError(
        'too_large',
        `The skill is larger than ${skill_bytes} bytes unpacked (toolgate.limits.skill_bytes).`,
      );
    }
  }
}

function computeDigest(content: Uint8Array | string): string {
  return `sha256:${createHash('sha256').update(content).digest('hex')}`;
}

function findDocument(files: BundleFile[]): BundleFile {
  const getDepth = ({ path }: BundleFile): number => path.split('/').length;
  const [shallowest, next] = files
    .filter(({ path }) => /(^|\/)skill\.md$/i.test(path))
    .sort((a, b) => getDepth(a) - getDepth(b));
  if (!shallowest)
    throw createInvalidSkillError(`There is no ${SKILL_FILE}. Send that file, or a zip of its directory.`);
  if (next && getDepth(next) === getDepth(shallowest)) {
    throw createInvalidSkillError(
      `There are several skills (${shallowest.path}, ${next.path}). Send each one separately.`,
    );
  }
  return shallowest;
}

async function findValidationError({ name, description }: SkillDocument, document: Uint8Array): Promise<string | null> {
  try {
    const { frontmatter } = await skillEntry(name, { [SKILL_FILE]: document });
    const isTruncated = frontmatter.description.trim().length < description.length;
    return isTruncated ? 'YAML cuts the description at " #" unless it is quoted' : null;
  } catch (error) {
    if (!(error instanceof SkillCatalogError)) throw error;
    return toStorableText(error.problems.map(({ message }) => message).join('; '));
  }
}

/** Creates a bundle from files with normalized paths, and strips the parent directories of SKILL.md. */
export async function createBundle(inputFiles: BundleFile[]): Promise<SkillBundle> {
  const document = findDocument(inputFiles);
  const root = document.path.slice(0, -SKILL_FILE.length);
  const files = inputFiles
    .map((file) => {
      if (!file.path.startsWith(root) || file.path === '') {
        throw createInvalidSkillError(`The file "${file.path}" is outside the skill's directory, ${root || './'}.`);
      }
      const path = file === document ? SKILL_FILE : file.path.slice(root.length);
      return { path, content: file.content, digest: computeDigest(file.content) };
    })
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const duplicate = files.find(({ path }, index) => path === files[index + 1]?.path);
  if (duplicate) throw createInvalidSkillError(`The path "${duplicate.path}" occurs twice.`);

  const digest = computeDigest(JSON.stringify(files.map((file) => [file.path, file.digest])));
  const parsed = parseSkillDocument(document.content);
  return { ...parsed, files, digest, validationError: await findValidationError(parsed, document.content) };
}
