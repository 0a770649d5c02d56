import { UpstreamFailure } from './upstream-failure.ts';

const NEWLINE = 0x0a;
const EDGE_BYTES = 128;
const LEADING_ID = /^(?:data:)?\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(\d+)\s*,/;
const RESPONSE = /^[^{]*\{[^{]*"(?:result|error)"\s*:/;
const TRAILING_ID = /"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$/;

export interface LineHandlers {
  onLine(text: string): void;
  /** `id` is the line's JSON-RPC response id, if it appears in the first or last `EDGE_BYTES`. */
  onTooLong(failure: UpstreamFailure, id: number | undefined): void;
}

/**
 * Splits bytes into lines before decoding, so that no UTF-8 sequence is split. A line longer than `limit` is discarded.
 */
export class LineReader {
  private readonly limit: number;
  private readonly handlers: LineHandlers;
  private parts: Buffer[] = [];
  private size = 0;
  /** The start of a line that is being skipped. */
  private skippedPrefix: string | undefined;

  constructor(limit: number, handlers: LineHandlers) {
    this.limit = limit;
    this.handlers = handlers;
  }

  /** The length so far of the line that has not ended. */
  get pendingBytes(): number {
    return this.size;
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      if (this.size === 0 && end - start <= this.limit) {
        this.handlers.onLine(chunk.toString('utf8', start, end));
      } else {
        this.append(chunk.subarray(start, end));
        this.endLine();
      }
      start = end + 1;
    }
    if (start < chunk.length) this.append(chunk.subarray(start));
  }

  private append(part: Buffer): void {
    this.parts.push(part);
    this.size += part.length;
    if (this.size <= this.limit) return;
    const buffered = Buffer.concat(this.parts);
    this.skippedPrefix ??= buffered.toString('latin1', 0, EDGE_BYTES);
    this.parts = [Buffer.from(buffered.subarray(-EDGE_BYTES))];
  }

  private endLine(): void {
    const [text, size, prefix] = [Buffer.concat(this.parts).toString(), this.size, this.skippedPrefix];
    this.parts = [];
    this.size = 0;
    this.skippedPrefix = undefined;
    if (prefix === undefined) return this.handlers.onLine(text);
    const id = RESPONSE.test(prefix) ? (LEADING_ID.exec(prefix) ?? TRAILING_ID.exec(text))?.[1] : undefined;
    this.handlers.onTooLong(
      UpstreamFailure.fromOversizedResponse(size, this.limit),
      id === undefined ? undefined : Number(id),
    );
  }
}
