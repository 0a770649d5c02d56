import { z } from 'zod';

export const ClientSchema = z.object({
  address: z.string().describe('An IP address, or `bus` for a team that calls a service directly'),
  internal: z.boolean(),
});
export type Client = z.infer<typeof ClientSchema>;

export const BUS_CLIENT: Client = { address: 'bus', internal: true };

/** Sent with each bus request, so that every service authenticates the caller independently. */
export interface Credentials {
  key: string | undefined;
  client: Client;
  requestId: string;
  /** The W3C trace context of the request, when it is traced. */
  traceparent?: string;
}
