import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError, type InputOf } from '@toolgate/contracts';
import { UpstreamOperations } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';
import { forEachYielding } from '@toolgate/service-runtime/event-loop';
import { Logger } from '@toolgate/telemetry';
import type { StoredServer } from '../model/server.ts';
import { parseListedTool, type ListedTool } from '../model/definitions.ts';
import { computeToolId } from '../model/tool-names.ts';

const MAX_INFO_LENGTH = 1_000;

export type ListRequest = InputOf<typeof UpstreamOperations.listTools>;

export interface UpstreamList {
  /** By tool id, in the upstream's order. */
  tools: Map<string, ListedTool>;
  hash: string;
  info: StoredServer['upstreamInfo'];
}

/** Whether `error` means a missing or invalid credential. */
export function isAuthFailure(error: unknown): boolean {
  const { code, detail } = ToolgateError.from(error);
  const { status } = (detail.data ?? {}) as { status?: number };
  return status === 401 || status === 403 || code === 'account_not_connected';
}

/** Lists a server's tools through the executor. Returns the complete list or throws. */
@Injectable()
export class UpstreamLister {
  constructor(
    private readonly bus: Bus,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  async list(request: ListRequest, signal?: AbortSignal): Promise<UpstreamList> {
    const { server } = request;
    const limit = this.settings.current.toolgate.limits.tools_per_server;
    const entries: JsonObject[] = [];
    const { count, info } = await this.bus.request(UpstreamOperations.listTools, request, {
      signal,
      onEvent({ tools }) {
        if (entries.length <= limit) for (const tool of tools) entries.push(tool);
      },
    });
    if (count > limit) {
      throw new ToolgateError(
        'too_large',
        `It lists ${count} tools, and toolgate.limits.tools_per_server is ${limit}.`,
      );
    }
    if (count !== entries.length) throw new ToolgateError('unavailable', 'A page of the list was lost on the bus.');

    const tools = new Map<string, ListedTool>();
    const hash = createHash('sha256');
    await forEachYielding(entries, (entry) => {
      const tool = parseListedTool(entry);
      const id = tool && computeToolId(server.id, tool.name);
      if (!id || tools.has(id)) return;
      tools.set(id, tool);
      hash.update(tool.hash);
    });
    if (tools.size < count) {
      this.logger.warn(
        { server: server.name, count: count - tools.size },
        'Skipped tools with a missing or duplicate name',
      );
    }
    const [title, instructions] = [info.title, info.instructions].map((text) => text?.slice(0, MAX_INFO_LENGTH));
    return { tools, hash: hash.digest('hex'), info: { title, instructions } };
  }
}
