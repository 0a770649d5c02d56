// A backup is gzipped JSON lines: a header, then pages of rows. Values are in Postgres's own text form, which is exact
// for every type, and the gzip checksum detects a truncated or altered file.
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { SetupError } from '@toolgate/config';
import split from 'split2';
import { z } from 'zod';

const CHUNK_BYTES = 1024 * 1024;

export const FORMAT = 'toolgate-backup';
export const VERSION = 1;
export const SECRET_CHECK = 'backup secret check';

const HeaderSchema = z.object({
  format: z.literal(FORMAT),
  version: z.int(),
  release: z.string(),
  createdAt: z.string(),
  migrations: z.int().describe('The number of applied migrations'),
  secretCheck: z.string().describe("Decrypts only with the secret that encrypted the backup's credentials"),
  sequences: z.array(z.object({ name: z.string(), value: z.string() })),
});
export type Header = z.infer<typeof HeaderSchema>;

const PageSchema = z.object({
  table: z.string(),
  columns: z.array(z.string()),
  rows: z.array(z.array(z.string().nullable())),
});
export type Page = z.infer<typeof PageSchema>;

async function* readLines(source: Readable): AsyncGenerator {
  try {
    // A failure in any stage surfaces in the last, which is the one iterated.
    const lines = pipeline(source, createGunzip({ chunkSize: CHUNK_BYTES }), split('\n'), () => undefined);
    for await (const line of lines) yield JSON.parse(line as string);
  } catch (error) {
    const reason = error instanceof SyntaxError ? 'its content is not JSON lines' : (error as Error).message;
    throw new SetupError(`This is not a complete Toolgate backup, so nothing was imported: ${reason}.`);
  }
}

async function* parsePages(lines: AsyncIterable<unknown>): AsyncGenerator<Page> {
  for await (const line of lines) {
    const { data: page } = PageSchema.safeParse(line);
    if (!page) throw new SetupError('The backup holds a line that is not a page of rows, so nothing was imported.');
    yield page;
  }
}

export async function readBackup(source: Readable): Promise<{ header: Header; pages: AsyncIterable<Page> }> {
  const lines = readLines(source);
  const { data: header } = HeaderSchema.safeParse((await lines.next()).value);
  if (!header) throw new SetupError('This is not a Toolgate backup. Make one with `toolgate export`.');
  return { header, pages: parsePages(lines) };
}
