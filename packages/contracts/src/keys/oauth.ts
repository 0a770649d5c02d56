import { z } from 'zod';

const text = z.string().max(65_536);

export const FlowStartSchema = z.object({
  authorization_url: z.string().describe('Send the browser here'),
  flow: z.string().describe('Keep this in the browser, and send it back with the callback'),
});
export type FlowStart = z.infer<typeof FlowStartSchema>;

export const FlowCallbackSchema = z.object({
  flow: text,
  query: text.describe('The query string with which the provider sent the browser back'),
});
export type FlowCallback = z.infer<typeof FlowCallbackSchema>;
