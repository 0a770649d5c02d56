export const LARGE_FRAME_BYTES = 1024 * 1024;
export const ACKNOWLEDGMENT_TIMEOUT_MS = 10_000;

/** Process-wide, because all apps in a process share one NATS connection. */
const pendingAcknowledgments = new Set<Promise<unknown>>();

export function trackAcknowledgment(acknowledgment: Promise<unknown>): void {
  const settled = acknowledgment.catch(() => undefined).finally(() => pendingAcknowledgments.delete(settled));
  pendingAcknowledgments.add(settled);
}

/**
 * Resolves when the large frames that this process has sent are decoded by their receivers. A producer of large
 * frames waits for this, since NATS has no backpressure and a backlog would delay every other message to that receiver.
 */
export async function waitForLargeFrameDelivery(): Promise<void> {
  while (pendingAcknowledgments.size > 0) await Promise.all(pendingAcknowledgments);
}
