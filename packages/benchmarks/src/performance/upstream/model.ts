import type { ServerResponse } from 'node:http';

const STREAMED_CHUNKS = 20;

/** A model that repeats the request's `user`: as text, or through the echo tool when it must call one. */
export function sendCompletion(body: string, response: ServerResponse): void {
  const { user, stream, tool_choice } = JSON.parse(body) as { user: string; stream?: boolean; tool_choice?: string };
  if (stream) {
    const chunk = `data: ${JSON.stringify({ id: user, choices: [{ index: 0, delta: { content: user } }] })}\n\n`;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`${chunk.repeat(STREAMED_CHUNKS)}data: [DONE]\n\n`);
    return;
  }
  const call = {
    id: 'c',
    type: 'function',
    function: { name: 'bench-echo', arguments: JSON.stringify({ text: user }) },
  };
  const choice =
    tool_choice === 'required'
      ? { message: { role: 'assistant', tool_calls: [call] }, finish_reason: 'tool_calls' }
      : { message: { role: 'assistant', content: user }, finish_reason: 'stop' };
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ id: user, choices: [choice] }));
}
