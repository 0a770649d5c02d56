import { createInterface } from 'node:readline';
import { createResponse, ECHO_TOOLS, type Message } from './responses.ts';

for await (const line of createInterface({ input: process.stdin })) {
  const reply = createResponse(JSON.parse(line) as Message, ECHO_TOOLS);
  if (reply) process.stdout.write(`${reply}\n`);
}
