import { Injectable } from '@nestjs/common';
import { Settings, type Config } from '@toolgate/config';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import { upstreamLimitsShape } from '@toolgate/contracts/executor';

export type UpstreamLimits = Config['toolgate']['upstreams'] & {
  /**
   * The session limit while memory is low, and the limit on busy sessions when another starts. At most `max_sessions`.
   */
  guaranteedSessions: number;
};

const GUARANTEED_PROCESSES = 32;
const OVERRIDABLE = Object.keys(upstreamLimitsShape) as (keyof typeof upstreamLimitsShape)[];

/** Resolves a server's limits: its own settings, with `toolgate.upstreams` as defaults. */
@Injectable()
export class UpstreamLimitsService {
  private byServer = new WeakMap<ServerDefinition, UpstreamLimits>();

  constructor(private readonly settings: Settings) {
    settings.onChange(() => (this.byServer = new WeakMap()));
  }

  getLimits(server: ServerDefinition): UpstreamLimits {
    const cached = this.byServer.get(server);
    if (cached) return cached;
    const defaults = this.settings.current.toolgate.upstreams;
    const limits = { ...defaults, guaranteedSessions: 0 };
    const isStdio = server.transport === 'stdio';
    if (isStdio) limits.max_sessions = defaults.max_processes ?? defaults.max_sessions;
    for (const name of OVERRIDABLE) limits[name] = server[name] ?? limits[name];
    const scalesWithMemory = isStdio && (server.max_sessions ?? defaults.max_processes) === undefined;
    limits.guaranteedSessions = Math.min(limits.max_sessions, scalesWithMemory ? GUARANTEED_PROCESSES : Infinity);
    this.byServer.set(server, limits);
    return limits;
  }
}
