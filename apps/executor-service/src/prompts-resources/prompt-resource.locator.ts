import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { Caller } from '@toolgate/service-runtime';
import type { McpRequestOptions } from '../tool-calls/request-state.codec.ts';
import { UpstreamDispatcher } from '../upstreams/upstream.dispatcher.ts';
import { findResourceServers, parsePrefixedPrompt, parseQualifiedUri, type ItemAddress } from './addresses.ts';
import { PromptResourceListCache } from './prompt-resource-list.cache.ts';

/** Finds which of a key's servers has a prompt or a resource. With one server there is nothing to look up. */
@Injectable()
export class PromptResourceLocator {
  constructor(
    private readonly listCache: PromptResourceListCache,
    private readonly dispatcher: UpstreamDispatcher,
  ) {}

  async locatePrompt(
    caller: Caller,
    servers: readonly ServerDefinition[],
    name: string,
    options: McpRequestOptions,
  ): Promise<ItemAddress> {
    const prefixed = parsePrefixedPrompt(servers, name);
    if (prefixed) return prefixed;
    const [server, ...others] =
      servers.length === 1
        ? servers
        : (await this.listCache.listItems(caller, servers, 'prompts/list', options))
            .filter(({ items }) => items?.some((prompt) => prompt.name === name))
            .map((listing) => listing.server);
    if (server && others.length === 0) return { server, name };
    throw new ToolgateError('invalid_request', `Prompt '${name}' not found. Use a name from prompts/list.`, {
      param: 'name',
    });
  }

  /** Returns the candidate addresses in the order to try them. */
  async locateResource(
    caller: Caller,
    servers: readonly ServerDefinition[],
    uri: string,
    options: McpRequestOptions,
  ): Promise<ItemAddress[]> {
    const qualified = parseQualifiedUri(servers, uri);
    if (qualified) return [qualified];
    if (servers.length === 1) return servers.map((server) => ({ server, name: uri }));
    const [resources, templates] = await Promise.all([
      this.listCache.listItems(caller, servers, 'resources/list', options),
      this.listCache.listItems(caller, servers, 'resources/templates/list', options),
    ]);
    const matchingServers = findResourceServers(uri, resources, templates);
    // A tool result may link to an unlisted resource, but only on a server that is HTTP, shared, or has a session for
    // this key.
    const unlisted = resources
      .filter(
        ({ server, items }) =>
          items &&
          (server.transport === 'http' ||
            server.isolation === 'shared' ||
            this.dispatcher.hasSession(server, caller.principal.id)),
      )
      .map(({ server }) => server);
    return (matchingServers.length > 0 ? matchingServers : unlisted).map((server) => ({ server, name: uri }));
  }
}
