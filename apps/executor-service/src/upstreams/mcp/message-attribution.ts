import { setTimeout as sleep } from 'node:timers/promises';
import type { PendingRequest } from './pending-request.ts';

/** How long an ambiguous input request waits for other clients' calls to complete. */
const ATTRIBUTION_TIMEOUT_MS = 2_000;

/**
 * Attributes a message that has no related request id (stdio, HTTP+SSE, the notification stream) to one of `calls`,
 * assuming that the server handles calls in order. Returns undefined if `calls` belong to several keys.
 */
export function findLikeliestCall(calls: PendingRequest[]): PendingRequest | undefined {
  if (new Set(calls.map(({ request }) => request.keyId)).size !== 1) return undefined;
  const withoutInputRequest = calls.filter(({ openInputRequestCount }) => openInputRequestCount === 0);
  const latestName = withoutInputRequest.at(-1)?.request.params.name;
  return withoutInputRequest.find(({ request }) => request.params.name === latestName) ?? calls.at(-1);
}

/**
 * Returns the calls that an input request may belong to, once they are all from one client, or else an empty array.
 * Clients may share a key, so only `clientSession` identifies one. A call that completes meanwhile is ruled out.
 */
export async function findInputRequestCandidates(calls: PendingRequest[]): Promise<PendingRequest[]> {
  if (!findLikeliestCall(calls)) return [];
  let timeout: Promise<'over'> | undefined;
  while (new Set(calls.map((call) => call.request.clientSession ?? call)).size > 1) {
    timeout ??= sleep(ATTRIBUTION_TIMEOUT_MS, 'over', { ref: false });
    const endedCall = await Promise.race([timeout, ...calls.map((call) => call.ended.then(() => call))]);
    if (endedCall === 'over' || !endedCall.isCompleted) return [];
    calls = calls.filter(({ isCompleted }) => !isCompleted);
  }
  return calls;
}
