import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Bus, CompactingMap } from '@toolgate/messaging';
import { createSessionTopic } from '@toolgate/contracts/gateway';
import type { JsonObject } from '@toolgate/json';
import type { Session } from './mcp-session.service.ts';

const SWEEP_INTERVAL_MS = 30_000;

type Listener = (message: JsonObject) => void;

/** Routes the messages that a session's client posts to any replica to the listeners on this replica. */
@Injectable()
export class SessionMessageService implements OnModuleDestroy {
  private readonly channels = new Map<string, { listeners: CompactingMap<Listener, Listener>; unsubscribe(): void }>();
  // A bus subscription is kept until the next sweep after its last listener is removed, so a busy session does not
  // resubscribe per call.
  private readonly sweeper = setInterval(() => this.sweep(), SWEEP_INTERVAL_MS).unref();

  constructor(private readonly bus: Bus) {}

  post({ nonce }: Session, message: JsonObject): void {
    this.bus.publish(createSessionTopic(nonce), message);
  }

  /** Returns a function that stops listening. */
  listen({ nonce }: Session, listener: Listener): () => void {
    const listeners = this.channels.get(nonce)?.listeners ?? this.subscribe(nonce);
    listeners.set(listener, listener);
    return () => listeners.delete(listener);
  }

  onModuleDestroy(): void {
    clearInterval(this.sweeper);
  }

  private subscribe(nonce: string): CompactingMap<Listener, Listener> {
    const listeners = new CompactingMap<Listener, Listener>();
    const unsubscribe = this.bus.subscribe(createSessionTopic(nonce), (message) => {
      for (const listener of listeners.values()) listener(message);
    });
    this.channels.set(nonce, { listeners, unsubscribe });
    return listeners;
  }

  private sweep(): void {
    for (const [nonce, channel] of this.channels) {
      if (channel.listeners.size > 0) continue;
      channel.unsubscribe();
      this.channels.delete(nonce);
    }
  }
}
