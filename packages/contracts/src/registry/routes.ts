import { z } from 'zod';
import { JsonObjectSchema } from '../fields.ts';
import type { Operation } from '../operation.ts';
import { RpcErrorSchema } from './a2a.ts';

const agent = z.string().describe("The agent's id or name");
const skill_id = z.string().describe("The skill's id or name");
const version = z.string().optional().describe('A version number; the latest when absent');
const BytesSchema = z.string().meta({ format: 'binary' });
const RpcFailureSchema = z.object({ jsonrpc: z.literal('2.0'), id: z.unknown(), error: RpcErrorSchema });
const errors = 'detail-text';

/** The registry's routes that the gateway serves with code of its own. */
export const registryRoutes: Omit<Operation, 'service' | 'access'>[] = [
  {
    name: 'a2a.request',
    summary: 'Send an A2A 0.3 or 1.0 JSON-RPC request to an agent; a stream is returned as server-sent events',
    request: z.object({
      agent,
      jsonrpc: z.literal('2.0'),
      id: z.union([z.string(), z.number()]),
      method: z.string(),
      params: JsonObjectSchema,
    }),
    response: JsonObjectSchema,
    http: [{ method: 'POST', path: '/a2a/:agent', errors, relayedErrors: RpcFailureSchema }],
  },
  {
    name: 'a2a.card',
    summary: "Read an agent's card, which points at Toolgate",
    request: z.object({ agent }),
    response: JsonObjectSchema,
    http: [{ method: 'GET', path: '/a2a/:agent/.well-known/agent-card.json', errors }],
  },
  {
    name: 'skills.download',
    summary: 'Download a skill as a zip',
    request: z.object({ skill_id, version }),
    response: BytesSchema,
    http: [{ method: 'GET', path: '/v1/skills/:skill_id/content', errors }],
  },
  {
    name: 'skills.download-file',
    summary: 'Download one file of a skill, unchanged',
    request: z.object({ skill_id, path: z.string(), version }),
    response: BytesSchema,
    http: [{ method: 'GET', path: '/v1/skills/:skill_id/files/:path', errors }],
  },
];
