import { createParser, type ParserCallbacks } from 'eventsource-parser';
import { UpstreamFailure } from './upstream-failure.ts';
import { LineReader, type LineHandlers } from './line-reader.ts';

export const EVENT_STREAM = 'text/event-stream';

export function isEventStream(contentType: string | undefined): boolean {
  return String(contentType).toLowerCase().startsWith(EVENT_STREAM);
}

/** Reads server-sent events of at most `limit` bytes each. */
export function createEventReader(
  limit: number,
  callbacks: ParserCallbacks,
  onTooLong: LineHandlers['onTooLong'],
): LineReader {
  const parser = createParser({
    ...callbacks,
    maxBufferSize: limit,
    onError({ type }) {
      if (type === 'max-buffer-size-exceeded') throw UpstreamFailure.fromOversizedResponse(`over ${limit}`, limit);
    },
  });
  return new LineReader(limit, { onLine: (text) => parser.feed(`${text}\n`), onTooLong });
}
