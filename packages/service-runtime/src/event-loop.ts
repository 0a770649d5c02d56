import { setImmediate } from 'node:timers/promises';

const TIME_SLICE_MS = 0.5;

let lastYield = Promise.resolve();

/** One time slice runs per event loop iteration, however many `forEachYielding` calls are in progress. */
function yieldToEventLoop(): Promise<void> {
  return (lastYield = lastYield.then(() => setImmediate()));
}

/** Calls `callback` for each item, and yields to the event loop every `TIME_SLICE_MS` so that requests are not blocked. */
export async function forEachYielding<Item>(items: Iterable<Item>, callback: (item: Item) => void): Promise<void> {
  let sliceEnd = performance.now() + TIME_SLICE_MS;
  for (const item of items) {
    callback(item);
    if (performance.now() < sliceEnd) continue;
    await yieldToEventLoop();
    sliceEnd = performance.now() + TIME_SLICE_MS;
  }
}

export function* splitIntoChunks<Item>(items: readonly Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
