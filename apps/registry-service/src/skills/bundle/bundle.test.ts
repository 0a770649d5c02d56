import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createTempDirectory } from '@toolgate/testkit';
import { afterAll, describe, expect, test } from 'vitest';
import { readBundleDirectory, findSkillDirectories } from './directory.ts';
import { parseSkillDocument } from './skill-document.ts';
import { readBundleUpload } from './upload.ts';
import { createSkillText, createTestZip } from '../../../test/skill-fixtures.ts';

const LIMITS = { skill_files: 4, skill_bytes: 10_000 };
const DOCUMENT = createSkillText('pdf');

function upload(files: Record<string, string | Buffer>) {
  const uploadedFiles = Object.entries(files).map(([path, content]) => ({
    path,
    content: Buffer.from(content).toString('base64'),
  }));
  return readBundleUpload({ files: uploadedFiles }, LIMITS);
}

const uploadZip = async (entries: Parameters<typeof createTestZip>[0]) =>
  upload({ 'skill.zip': await createTestZip(entries) });

describe('a zip', () => {
  test.each<[string, Record<string, string>]>([
    ['with no top-level directory', { 'SKILL.md': DOCUMENT, 'docs/é.md': 'x' }],
    ['from Windows', { 'pdf\\docs\\': '', 'pdf\\SKILL.md': DOCUMENT, 'pdf\\docs\\é.md': 'x', 'pdf\\Thumbs.db': '?' }],
    [
      'from Finder',
      {
        'pdf/': '',
        'pdf/SKILL.md': DOCUMENT,
        'pdf/docs/e\u0301.md': 'x',
        'pdf/.DS_Store': '?',
        '__MACOSX/pdf/._SKILL.md': '?',
      },
    ],
    ["with its author's secrets", { 'SKILL.md': DOCUMENT, 'docs/é.md': 'x', '.env': '?', 'docs/.env.local': '?' }],
    ['in nested directories, with a lowercase name', { './a/b/skill.md': DOCUMENT, './a/b/docs/é.md': 'x' }],
  ])('%s produces the same bundle as a normalized zip', async (_kind, entries) => {
    const clean = await uploadZip({ 'pdf/SKILL.md': DOCUMENT, 'pdf/docs/é.md': 'x' });
    expect(clean.files.map(({ path }) => path)).toEqual(['SKILL.md', 'docs/é.md']);
    expect(await uploadZip(entries)).toEqual(clean);
  });

  test.each<[Parameters<typeof createTestZip>[0], RegExp]>([
    [{ 'pdf/../../x': '' }, /"pdf\/..\/..\/x" leaves the skill's directory/],
    [{ '..\\x': '' }, /leaves the skill's directory/],
    [{ '/x': '' }, /leaves the skill's directory/],
    [{ 'C:\\x': '' }, /leaves the skill's directory/],
    [{ 'pdf/a': { link: '../../x' } }, /link "pdf\/a" leaves/],
    [{ 'pdf/a': { link: '/pdf/SKILL.md' } }, /link "pdf\/a" leaves/],
    [{ 'other/x': '' }, /"other\/x" is outside/],
    [{ 'pdf/a\0b': '' }, /control character/],
    [{ 'pdf/a': '1', 'pdf\\a': '2' }, /"a" occurs twice/],
    [{ 'doc/SKILL.md': DOCUMENT }, /several skills/],
    [{ 'pdf/a': '', 'pdf/b': '', 'pdf/c': '', 'pdf/d': '' }, /more than 4 files/],
    [{ 'pdf/a': 'a'.repeat(6_000), 'pdf/b': { link: 'a' } }, /larger than 10000 bytes/],
    [{ 'pdf/a': 'a'.repeat(10_000) }, /larger than 10000 bytes/],
    [Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`pdf/${index}/`, ''])), /far more entries/],
  ])('is rejected with the cause: case %#', async (entries, cause) => {
    await expect(uploadZip({ 'pdf/SKILL.md': DOCUMENT, ...entries })).rejects.toThrow(cause);
  });

  test('turns a link to one of its files into a copy', async () => {
    const { files } = await uploadZip({ 'SKILL.md': DOCUMENT, 'docs/README.md': { link: '../SKILL.md' } });
    expect(Buffer.from(files[1]!.content).toString()).toBe(DOCUMENT);
  });

  test('is rejected when it is truncated or understates a size', async () => {
    const archive = await createTestZip({ 'big.txt': 'a'.repeat(1_000_000), 'SKILL.md': DOCUMENT });
    await expect(upload({ 'a.zip': archive.subarray(0, 200) })).rejects.toThrow('The zip cannot be read');
    archive.writeUInt32LE(10, 22);
    archive.writeUInt32LE(10, archive.indexOf('PK\x01\x02', 0, 'latin1') + 24);
    await expect(upload({ 'a.zip': archive })).rejects.toThrow('The zip cannot be read');
  });
});

describe('SKILL.md', () => {
  const folded = '\uFEFF---\r\nname: pdf\r\ndescription: >\r\n  Reads café\r\n  menus\r\n--- \r\nBody\r\n';

  test.each(['utf8', 'utf16le'] as const)('loads from %s with a byte-order mark, CRLF and folded text', (encoding) => {
    expect(parseSkillDocument(Buffer.from(folded, encoding))).toMatchObject({
      description: 'Reads café menus',
      instructions: 'Body',
    });
  });

  test('may have no-break spaces, but not a legacy encoding', () => {
    expect(parseSkillDocument(Buffer.from(DOCUMENT.replaceAll(' ', '\u00A0'))).name).toBe('pdf');
    expect(() => parseSkillDocument(Buffer.from(createSkillText('pdf', 'Café'), 'latin1'))).toThrow('Save it as UTF-8');
  });

  test('may have an unquoted colon in its description', () => {
    expect(parseSkillDocument(Buffer.from(createSkillText('pdf', 'Use when: a "PDF" is given'))).description).toBe(
      'Use when: a "PDF" is given',
    );
  });

  test.each([
    ['# Title', /must start with a line "---"/],
    ['---\nname: pdf\n', /must end with a line "---"/],
    ['---\nname: pdf\ndescription: a\nname: b\n---\n', /not YAML at line 4: Map keys must be unique/],
    ['---\nname: pdf\ndescription: [a\n---\n', /not YAML at line \d/],
    ['---\nname: pdf\ndescription: a\nx: &x [*x]\n---\n', /alias/],
    ['---\n- a\n---\n', /must be a map/],
    [createSkillText('PDF Tools'), /lowercase.*it is "PDF Tools"/],
    ['---\nname: pdf\n---\n', /needs a description/],
  ])('is rejected with the cause: case %#', (text, cause) => {
    expect(() => parseSkillDocument(Buffer.from(text))).toThrow(cause);
  });

  test("is made from LiteLLM's text fields when no file is sent", async () => {
    const fields = { files: [], display_title: 'Café reader!', description: 'Note: totals', instructions: 'Add up.' };
    expect(await readBundleUpload(fields, LIMITS)).toMatchObject({
      name: 'cafe-reader',
      description: 'Note: totals',
      instructions: 'Add up.',
    });
  });
});

describe('a skill directory', () => {
  const root = createTempDirectory();
  afterAll(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries({
    'a/SKILL.md': DOCUMENT,
    'a/sub/SKILL.md': 'x',
    'group/b/SKILL.md': DOCUMENT,
    secret: 's',
  })) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  symlinkSync('../../secret', join(root, 'group/b/link'));
  symlinkSync('..', join(root, 'group/loop'));

  test('is searched recursively, except inside a skill', async () => {
    expect(await findSkillDirectories(root)).toEqual([join(root, 'a'), join(root, 'group/b')]);
    expect((await readBundleDirectory(join(root, 'a'), LIMITS)).files.map(({ path }) => path)).toEqual([
      'SKILL.md',
      'sub/SKILL.md',
    ]);
  });

  test('is rejected when a symlink points outside it', async () => {
    await expect(readBundleDirectory(join(root, 'group/b'), LIMITS)).rejects.toThrow('The link "link" leaves');
  });
});
