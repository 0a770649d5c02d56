import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { UpstreamRequest } from '@toolgate/contracts/executor';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { Logger } from '@toolgate/telemetry';
import { UpstreamDispatcher } from './upstream.dispatcher.ts';
import type { ServerDescription, RequestListener } from './upstream.ts';

export const LIST_FIELDS = {
  'tools/list': 'tools',
  'prompts/list': 'prompts',
  'resources/list': 'resources',
  'resources/templates/list': 'resourceTemplates',
} as const;
export type ListMethod = keyof typeof LIST_FIELDS;

export type ListOptions = Omit<UpstreamRequest, 'method' | 'params'>;

/** Fetches a server's description and its paginated lists. */
@Injectable()
export class UpstreamListService {
  constructor(
    private readonly dispatcher: UpstreamDispatcher,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  async describeServer(
    server: ServerDefinition,
    options: ListOptions,
    listener: RequestListener,
  ): Promise<ServerDescription> {
    const { result } = await this.dispatcher.send(
      server,
      { ...options, method: 'server/discover', params: {} },
      listener,
    );
    return result as ServerDescription;
  }

  async *listPages(
    server: ServerDefinition,
    method: ListMethod,
    options: ListOptions,
    listener: RequestListener,
  ): AsyncGenerator<JsonObject[]> {
    const field = LIST_FIELDS[method];
    const limit = this.settings.current.toolgate.limits.tools_per_server;
    const cursors = new Set<string>();
    const itemIds = new Set<unknown>();
    let count = 0;
    for (let params = {}; ;) {
      const { result } = await this.dispatcher.send(server, { ...options, method, params }, listener);
      const { [field]: items, nextCursor: cursor } = result;
      if (!Array.isArray(items)) throw createListingError(server, `its response has no \`${field}\` array`);
      count += items.length;
      if (Math.max(count, cursors.size) > limit) {
        const message = `Server '${server.name}' lists more than ${limit} ${field}. Raise toolgate.limits.tools_per_server.`;
        throw new ToolgateError('too_large', message);
      }
      // Some servers return an empty cursor on the last page, and respond to it with the first page again.
      if (cursor === '' && cursors.has(cursor)) return;
      const page = items.filter(isJsonObject);
      if (typeof cursor === 'string' && cursors.has(cursor)) {
        this.logger.warn({ server: server.name, method }, 'A listing ended early because nextCursor repeated');
        yield page.filter((item) => !itemIds.has(getItemId(item)));
        return;
      }
      yield page;
      if (typeof cursor !== 'string') return;
      for (const item of page) itemIds.add(getItemId(item));
      cursors.add(cursor);
      params = { cursor };
    }
  }
}

function getItemId({ uri, uriTemplate, name }: JsonObject): unknown {
  return uri ?? uriTemplate ?? name;
}

function createListingError(server: ServerDefinition, reason: string): ToolgateError {
  return new ToolgateError('upstream_unavailable', `Server '${server.name}' could not be listed: ${reason}.`);
}
