import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { EXECUTOR_PRESENCE } from '@toolgate/contracts/executor';
import { SessionHistoryCache } from './session-history.cache.ts';

const HEARTBEAT_INTERVAL_MS = 2_000;
/** Counted in local heartbeats, so that a stall of this process does not make its peers appear dead. */
const MAX_MISSED_HEARTBEATS = 8;
const JOIN_WAIT_MS = 150;
const PRESENCE_DEBOUNCE_MS = 50;

/**
 * Selects the executor replica for a session: its current owner, so that a new replica takes over no session, or
 * otherwise by rendezvous hashing.
 */
@Injectable()
export class ReplicaMembershipService {
  private readonly peers = new Map<string, { sessions: Set<string>; missedHeartbeats: number }>();
  private stopMembership: (() => void) | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly history: SessionHistoryCache,
  ) {}

  get hasPeers(): boolean {
    return this.peers.size > 0;
  }

  /** Resolves after `JOIN_WAIT_MS`, in which the peers report their sessions. */
  async join(listLocalSessions: () => string[]): Promise<void> {
    const ownId = this.bus.replicaId;
    const publishPresence = (state: 'joining' | 'alive' | 'leaving', history?: string[]): void =>
      this.bus.publish(EXECUTOR_PRESENCE, {
        replica: ownId,
        state,
        sessions: this.hasPeers ? listLocalSessions() : [],
        history,
      });
    const unsubscribe = this.bus.subscribe(EXECUTOR_PRESENCE, ({ replica, state, sessions, history = [] }) => {
      if (replica === ownId) return;
      this.history.merge(history, sessions);
      if (state === 'leaving') return this.removePeer(replica);
      this.peers.set(replica, { sessions: new Set(sessions), missedHeartbeats: 0 });
      if (state === 'joining') publishPresence('alive', this.history.listRecords());
    });
    let debounceTimer: NodeJS.Timeout | undefined;
    const newRecords: string[] = [];
    this.history.onOpened = (record) => {
      newRecords.push(record);
      debounceTimer ??= setTimeout(() => {
        debounceTimer = undefined;
        publishPresence('alive', newRecords.splice(0));
      }, PRESENCE_DEBOUNCE_MS).unref();
    };
    const heartbeatTimer = setInterval(() => {
      for (const [replica, peer] of this.peers)
        if (++peer.missedHeartbeats > MAX_MISSED_HEARTBEATS) this.removePeer(replica);
      publishPresence('alive');
    }, HEARTBEAT_INTERVAL_MS).unref();
    this.stopMembership = () => {
      clearInterval(heartbeatTimer);
      clearTimeout(debounceTimer);
      unsubscribe();
      publishPresence('leaving');
    };
    publishPresence('joining');
    await sleep(JOIN_WAIT_MS);
  }

  isOwnedByPeer(session: string): boolean {
    return this.peers.values().some(({ sessions }) => sessions.has(session));
  }

  /** Deterministic across replicas, even if two own `session` after a network partition. */
  selectOwner(session: string, isLocal: boolean): string {
    const owners = [...this.peers].filter(([, { sessions }]) => sessions.has(session)).map(([replica]) => replica);
    if (isLocal) owners.push(this.bus.replicaId);
    const candidates = owners.length > 0 ? owners : [this.bus.replicaId, ...this.peers.keys()];
    const getWeight = (replica: string): string => hash('sha1', replica + session);
    return candidates.reduce((best, replica) => (getWeight(replica) > getWeight(best) ? replica : best));
  }

  removePeer(replica: string): void {
    this.peers.delete(replica);
  }

  leave(): void {
    this.stopMembership?.();
  }
}
