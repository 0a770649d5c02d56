// Finds a tool and calls it straight over NATS, with no gateway in between.
import { NatsClient } from '@toolgate/client/nats';
import { ToolOperations } from '@toolgate/contracts/catalog';
import { CallOperations } from '@toolgate/contracts/executor';

const { NATS_URL, NATS_USER, NATS_PASSWORD, TOOLGATE_KEY = '' } = process.env;
const toolgate = await NatsClient.connect({
  servers: NATS_URL,
  user: NATS_USER,
  pass: NATS_PASSWORD,
  key: TOOLGATE_KEY,
});

const { hits } = await toolgate.request(ToolOperations.search, { query: 'add numbers', top_k: 1 });
for (const { name } of hits) {
  const result = await toolgate.request(CallOperations.call, { name, arguments: { a: 3, b: 4 } });
  console.log(name, JSON.stringify(result.content));
}
await toolgate.close();
