import { Transform, type Readable } from 'node:stream';
import {
  checkJsonLimits,
  decodeRequestText,
  LARGE_REQUEST_BYTES,
  parseRequestText,
  ToolgateError,
} from '@toolgate/contracts';
import { parseWithinRateLimits, scheduleParse, type Runtime } from '@toolgate/service-runtime';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { RequestBuffer, type Reservation } from './request-buffer.ts';
import { onResponseClose } from './response-close.ts';

/** JSON with more values is parsed through `scheduleParse`, because parse time depends on values as well as bytes. */
export const MAX_INLINE_PARSE_VALUES = 500;
/** The approximate heap size of a parsed value, such as `{}`. */
const BYTES_PER_VALUE = 64;
/** The body limit of public routes, which bounds what an unauthenticated request can buffer. */
const MAX_PUBLIC_BODY_BYTES = 128 * 1024;

export function hasBody({ headers }: FastifyRequest): boolean {
  return headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0;
}

function getOwner(request: FastifyRequest): string {
  return request.routeOptions.config.access === 'public' ? 'anonymous' : request.caller.principal.rootId;
}

/** Reads every body as exact JSON, within its root key's share of memory and of the main thread. */
export function registerBodyParser(server: FastifyInstance, { bus, settings }: Runtime): void {
  const buffer = new RequestBuffer(settings);
  server.decorateRequest('bodyReservation');
  server.addHook('onRoute', (route) => {
    if (route.config?.access === 'public') route.bodyLimit = MAX_PUBLIC_BODY_BYTES;
  });

  /** Reserves the most memory that `byteCount` bytes can take once parsed, until the response closes. */
  function reserveMemory(request: FastifyRequest, reply: FastifyReply, byteCount: number): Reservation {
    const maxValues = Math.min(Math.ceil(byteCount / 2), settings.current.toolgate.limits.json_values);
    request.bodyReservation?.release();
    const reservation = buffer.reserve(getOwner(request), byteCount + maxValues * BYTES_PER_VALUE);
    onResponseClose(reply.raw, reservation.release);
    return (request.bodyReservation = reservation);
  }

  /** A body of unknown length reserves for a small request first, and for the route's limit when it outgrows that. */
  function meterChunkedBody(request: FastifyRequest, reply: FastifyReply, payload: Readable): Readable {
    let [receivedBytes, reservedBytes] = [0, 0];
    async function countChunk(chunk: Buffer): Promise<void> {
      receivedBytes += chunk.length;
      const requiredBytes = receivedBytes > LARGE_REQUEST_BYTES ? request.routeOptions.bodyLimit : LARGE_REQUEST_BYTES;
      if (requiredBytes > reservedBytes) await reserveMemory(request, reply, (reservedBytes = requiredBytes)).granted;
    }
    const metered = new Transform({
      transform: (chunk: Buffer, _encoding, done) => void countChunk(chunk).then(() => done(null, chunk), done),
    });
    // Fastify removes its own error listener when it rejects a body.
    metered.on('error', () => payload.resume());
    return payload.on('error', (error) => metered.destroy(error)).pipe(metered);
  }

  server.addHook('preParsing', (request, reply, payload, done) => {
    if (!hasBody(request)) return done();
    const byteCount = Number(request.headers['content-length']);
    if (Number.isNaN(byteCount)) return done(null, meterChunkedBody(request, reply, payload));
    // Fastify rejects this one without reading it.
    if (byteCount > request.routeOptions.bodyLimit) return done();
    const { granted } = reserveMemory(request, reply, byteCount);
    if (granted) void granted.then(() => done());
    else done();
  });

  server.decorateRequest('decodeJsonBody', async function (this: FastifyRequest, body: Buffer): Promise<unknown> {
    if (body.length === 0) return undefined;
    const { limits } = settings.current.toolgate;
    let valueCount = 0;
    const decodeText = (): string => {
      const text = decodeRequestText(body, limits);
      valueCount = checkJsonLimits(text, limits);
      this.bodyReservation?.shrink(body.length + valueCount * BYTES_PER_VALUE);
      return text;
    };
    const smallText = body.length <= LARGE_REQUEST_BYTES ? decodeText() : undefined;
    if (smallText !== undefined && valueCount <= MAX_INLINE_PARSE_VALUES) return parseRequestText(smallText);

    const owner = getOwner(this);
    // The memory of a closed request is no longer reserved, so its body must not stay queued for a parse.
    const runStep = <Result>(step: () => Result): Promise<Result> =>
      scheduleParse(owner, () => {
        if (this.socket.destroyed) throw new ToolgateError('cancelled', 'The client closed the connection.');
        return step();
      });
    const parse = async (): Promise<unknown> => {
      const text = smallText ?? (await runStep(decodeText));
      return runStep(() => parseRequestText(text));
    };
    return this.routeOptions.config.access === 'public'
      ? parse()
      : parseWithinRateLimits(bus, this.caller.principal, parse);
  });

  // LiteLLM reads JSON whatever the content type, and its users' `curl -d` lines rely on that.
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'buffer' }, (request: FastifyRequest, body: Buffer) =>
    request.decodeJsonBody(body),
  );
}

declare module 'fastify' {
  interface FastifyRequest {
    bodyReservation: Reservation | undefined;
    decodeJsonBody(body: Buffer): Promise<unknown>;
  }
}
