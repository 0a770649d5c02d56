import { UpstreamFailure } from './upstream-failure.ts';

/**
 * An oversized body is counted, but not buffered, up to this multiple of `limit`, so that the error can report its
 * size.
 */
const MAX_COUNTED_LIMIT_MULTIPLE = 2;

/** Buffers a response body of at most `limit` bytes. */
export class BoundedBodyBuffer {
  private readonly limit: number;
  private readonly chunks: Buffer[] = [];
  private size = 0;

  constructor(limit: number, contentLength: unknown) {
    if (Number(contentLength) > limit) throw UpstreamFailure.fromOversizedResponse(Number(contentLength), limit);
    this.limit = limit;
  }

  push(chunk: Buffer): void {
    this.size += chunk.length;
    if (this.size <= this.limit) this.chunks.push(chunk);
    else if (this.size > this.limit * MAX_COUNTED_LIMIT_MULTIPLE)
      throw UpstreamFailure.fromOversizedResponse(`over ${this.size}`, this.limit);
  }

  toBuffer(): Buffer {
    if (this.size > this.limit) throw UpstreamFailure.fromOversizedResponse(this.size, this.limit);
    return this.chunks.length === 1 ? (this.chunks[0] as Buffer) : Buffer.concat(this.chunks);
  }
}
