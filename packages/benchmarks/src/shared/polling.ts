import { setTimeout as sleep } from 'node:timers/promises';
import type { Toolgate } from '@toolgate/testkit';

const MINUTE_MS = 60_000;

export async function waitUntil(isDone: () => Promise<boolean>, what: string, minutes = 1): Promise<void> {
  for (const deadline = Date.now() + minutes * MINUTE_MS; !(await isDone()); await sleep(100)) {
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}.`);
  }
}

/** Waits until a ranker is in effect and, if it needs vectors, every item has one. */
export function waitForRanker(toolgate: Toolgate, ranker: string): Promise<void> {
  return waitUntil(
    async () => {
      const failure = /The embedding model .* is unavailable[^"\n]*/.exec(toolgate.logs);
      if (failure && ranker === 'hybrid') throw new Error(failure[0]);
      const { status, text, body } = await toolgate.get('/health/search');
      if (status !== 200) throw new Error(`/health/search returned ${status}: ${text}`);
      return body.ranker === ranker && (ranker !== 'hybrid' || body.indexing === 0);
    },
    `the ${ranker} ranker`,
    ranker === 'hybrid' ? 60 : 1,
  );
}
