import { promisify } from 'node:util';
import { brotliDecompress, unzip, zstdDecompress } from 'node:zlib';
import { UpstreamFailure } from './upstream-failure.ts';

const DECOMPRESSORS = new Map<string, (body: Buffer, options: { maxOutputLength: number }) => Promise<Buffer>>([
  ['gzip', promisify(unzip)],
  ['x-gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
  ['zstd', promisify(zstdDecompress)],
]);

/** Some servers compress a response although the request has no `Accept-Encoding`. */
export async function decompressBody(body: Buffer, contentEncoding: unknown, maxBytes: number): Promise<Buffer> {
  const encoding = String(contentEncoding).toLowerCase();
  const decompress = DECOMPRESSORS.get(encoding);
  if (!decompress || body.length === 0) return body;
  try {
    return await decompress(body, { maxOutputLength: maxBytes });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE')
      throw UpstreamFailure.fromOversizedResponse(`over ${maxBytes}`, maxBytes);
    throw new UpstreamFailure('lost', `its response is not valid ${encoding} data`);
  }
}
