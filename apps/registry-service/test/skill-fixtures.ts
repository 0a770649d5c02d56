import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js/index-native.js';

export function createSkillText(name: string, description = `Does what ${name} says`, body = 'Follow the steps.') {
  return `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;
}

/** A `{ link }` value creates a symlink, and a name with a trailing slash creates a directory. */
export async function createTestZip(entries: Record<string, string | Uint8Array | { link: string }>) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false, dataDescriptor: false });
  for (const [name, value] of Object.entries(entries)) {
    const link = typeof value === 'object' && 'link' in value ? value.link : undefined;
    const reader = name.endsWith('/')
      ? undefined
      : new Uint8ArrayReader(new Uint8Array(Buffer.from(link ?? (value as string))));
    await writer.add(name, reader, link === undefined ? {} : { unixMode: 0o120777 });
  }
  return Buffer.from(await writer.close());
}
