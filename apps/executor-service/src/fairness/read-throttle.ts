import { setTimeout as sleep } from 'node:timers/promises';
import { waitForLargeFrameDelivery } from '@toolgate/messaging';
import { FairSemaphore } from './fair-semaphore.ts';

const LARGE_MESSAGE_BYTES = 1024 * 1024;
/** A slow upstream loses its permit after this time, and is then read without one. */
const MAX_PERMIT_MS = 2_000;

/** Process-wide, because the resource is the main thread that decodes and forwards each message. */
const largeReadSemaphore = new FairSemaphore({ maxRunning: 2, maxQueued: Infinity });

interface PausableSource {
  pause(): void;
  resume(): void;
}

/**
 * Pauses a source once its message reaches `LARGE_MESSAGE_BYTES`, so that root keys receive large messages in
 * round-robin order. Otherwise many large results complete together, and decoding them blocks every other call.
 */
export class ReadThrottle {
  private readonly findRootId: (() => string | undefined) | undefined;
  private readController: AbortController | undefined;

  constructor(findRootId: (() => string | undefined) | undefined) {
    this.findRootId = findRootId;
  }

  /** `byteCount` is how much of the current message has been read. A lower count than before ends that message. */
  update(source: PausableSource, byteCount: number): void {
    if (byteCount < LARGE_MESSAGE_BYTES) return this.release();
    if (this.readController) return;
    const { signal } = (this.readController = new AbortController());
    source.pause();
    largeReadSemaphore
      .run(this.findRootId?.() ?? '', { signal }, async () => {
        await waitForLargeFrameDelivery();
        source.resume();
        return sleep(MAX_PERMIT_MS, undefined, { signal, ref: false });
      })
      // The only rejection is the abort by `release`.
      .catch(() => undefined);
  }

  release(): void {
    this.readController?.abort();
    this.readController = undefined;
  }
}
