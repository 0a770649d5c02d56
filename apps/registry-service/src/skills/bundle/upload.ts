import { ToolgateError } from '@toolgate/contracts';
import { SKILL_FILE, type SkillUpload } from '@toolgate/contracts/registry';
import {
  BundleSizeCounter,
  createBundle,
  normalizePath,
  createInvalidSkillError,
  isIgnoredPath,
  type SkillBundle,
  type BundleFile,
  type BundleLimits,
} from './bundle.ts';
import { writeSkillDocument } from './skill-document.ts';
import { ENTRIES_PER_FILE, isZip, extractZip } from './zip.ts';

/** For LiteLLM compatibility, builds SKILL.md from the text fields of an upload that has no file. */
function createFileFromFields({ display_title, description, instructions }: SkillUpload): BundleFile {
  if (!display_title || !(description || instructions)) {
    throw createInvalidSkillError(
      `Send a zip or a ${SKILL_FILE} as files[], or else a display_title and a description.`,
    );
  }
  const words = display_title.slice(0, 1_000).normalize('NFKD').replaceAll(/\p{M}/gu, '').toLowerCase().slice(0, 64);
  const name = words.match(/[a-z0-9]+/g)?.join('-');
  if (!name)
    throw createInvalidSkillError(`No name can be made from this display_title. Send a ${SKILL_FILE} with a name.`);
  const text = writeSkillDocument(name, description || display_title, instructions ?? '');
  return { path: SKILL_FILE, content: Buffer.from(text) };
}

export async function readBundleUpload(upload: SkillUpload, limits: BundleLimits): Promise<SkillBundle> {
  if (upload.files.length > limits.skill_files * ENTRIES_PER_FILE) {
    throw new ToolgateError(
      'too_large',
      `The upload has more than ${limits.skill_files} files (toolgate.limits.skill_files).`,
    );
  }
  const uploadedFiles = upload.files.map(({ path, content }) => ({ path, content: Buffer.from(content, 'base64') }));
  const [first = createFileFromFields(upload), ...others] = uploadedFiles;
  if (others.length === 0 && isZip(first.content)) return createBundle(await extractZip(first.content, limits));

  const files = [first, ...others]
    .map(({ path, content }) => ({ path: normalizePath(path), content }))
    .filter(({ path }) => !isIgnoredPath(path));
  const sizeCounter = new BundleSizeCounter(limits);
  for (const { content } of files) sizeCounter.addFile(content.length);
  // A single uploaded file is treated as SKILL.md, regardless of its name.
  return createBundle(files.length === 1 ? files.map((file) => ({ ...file, path: SKILL_FILE })) : files);
}
