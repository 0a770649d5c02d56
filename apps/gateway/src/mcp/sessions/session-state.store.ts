import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import { Bus, CacheQuota } from '@toolgate/messaging';
import { ToolgateError } from '@toolgate/contracts';
import { SESSION_UPDATES, type SessionUpdate } from '@toolgate/contracts/gateway';
import { LRUCache } from 'lru-cache';

const MAX_CACHED_CHARACTERS = 32_000_000;
const MAX_CHARACTERS_PER_ROOT_KEY = MAX_CACHED_CHARACTERS / 8;
const EMPTY_STATE_CHARACTERS = 300;

export interface SessionState {
  logLevel?: string;
  ended?: boolean;
  /** The URIs of the resources that the client has subscribed to. */
  subscriptions: readonly string[];
}

const INITIAL_STATE: SessionState = { subscriptions: [] };

function getStateSize(subscriptions: readonly string[]): number {
  return subscriptions.reduce((size, uri) => size + uri.length, EMPTY_STATE_CHARACTERS);
}

/** Stores the mutable state of sessions. Each replica caches the updates that it receives on the bus. */
@Injectable()
export class SessionStateStore {
  private readonly states = new LRUCache<string, SessionState>({
    maxSize: MAX_CACHED_CHARACTERS,
    dispose: (_state, nonce, reason) => reason !== 'set' && this.quota.delete(nonce),
  });
  private readonly quota: CacheQuota = new CacheQuota(MAX_CHARACTERS_PER_ROOT_KEY, (nonce) =>
    this.states.delete(nonce),
  );
  private readonly updates = new EventEmitter().setMaxListeners(0);

  constructor(private readonly bus: Bus) {
    bus.subscribe(SESSION_UPDATES, (update) => this.apply(update));
  }

  get(nonce: string): SessionState {
    return this.states.get(nonce) ?? INITIAL_STATE;
  }

  /** Throws if one more subscription would make the session larger than its root key's share. */
  assertCapacity(nonce: string, uri: string): void {
    if (getStateSize([...this.get(nonce).subscriptions, uri]) <= MAX_CHARACTERS_PER_ROOT_KEY) return;
    const message = `The subscribed URIs of a session may total at most ${MAX_CHARACTERS_PER_ROOT_KEY} characters.`;
    throw new ToolgateError('too_large', message);
  }

  update(update: SessionUpdate): void {
    this.apply(update);
    this.bus.publish(SESSION_UPDATES, update);
  }

  /** Calls the listener now and after each update, until the returned function is called. */
  subscribe(nonce: string, listener: (state: SessionState) => void): () => void {
    listener(this.get(nonce));
    this.updates.on(nonce, listener);
    return () => this.updates.off(nonce, listener);
  }

  private apply({ nonce, rootId, subscribe, unsubscribe, ...changed }: SessionUpdate): void {
    const previous = this.get(nonce);
    const subscriptions = previous.subscriptions.filter((uri) => uri !== subscribe && uri !== unsubscribe);
    if (subscribe !== undefined) subscriptions.push(subscribe);
    const state = { ...previous, ...changed, subscriptions };
    const size = getStateSize(subscriptions);
    this.quota.add(rootId, nonce, size);
    this.states.set(nonce, state, { size });
    this.updates.emit(nonce, state);
  }
}
