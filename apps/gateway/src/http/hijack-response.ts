import type { ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';

/** Hijacks the response from Fastify, and copies the headers that hooks have set. */
export function hijackResponse(reply: FastifyReply): ServerResponse {
  const headers = reply.hijack().getHeaders();
  for (const name in headers) reply.raw.setHeader(name, headers[name]!);
  return reply.raw;
}
