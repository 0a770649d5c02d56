import { Injectable } from '@nestjs/common';
import { ToolgateError, type Credentials } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { UpstreamRequest } from '@toolgate/contracts/executor';
import { decidePromptsAndResources, decideTool, assertAllowed, type Requester } from '@toolgate/policy';
import { Authenticator } from '@toolgate/service-runtime';
import { ServerCache } from '../routing/server.cache.ts';
import { AccessMonitor } from './access.monitor.ts';

type Tool = UpstreamRequest['tool'];

/** Applies the current access rule to a request that was accepted earlier. Without `tool`, it is for prompts or resources. */
@Injectable()
export class ServerAccessService {
  constructor(
    private readonly servers: ServerCache,
    private readonly authenticator: Authenticator,
    private readonly monitor: AccessMonitor,
  ) {}

  /** A removed server is authorized against its last definition, so that its running calls can finish. */
  async authorizeRunning(requester: Requester, server: ServerDefinition, tool?: Tool): Promise<void> {
    const current = (await this.servers.getIndex()).byId.get(server.id) ?? server;
    assertAllowed(tool ? decideTool(requester, current, tool) : decidePromptsAndResources(requester, current));
  }

  async authorizeDequeued(credentials: Credentials, server: ServerDefinition, tool: Tool): Promise<void> {
    const principal = await this.authenticator.authenticate(credentials);
    await this.authorizeRunning({ principal, client: credentials.client }, server, tool);
    if (!(await this.servers.getIndex()).byId.has(server.id))
      throw new ToolgateError('upstream_unavailable', `Server '${server.name}' was removed, so nothing ran.`);
  }

  /** Calls `cancel` when access ends. Returns a function that stops watching. */
  watch(credentials: Credentials, server: ServerDefinition, tool: Tool, cancel: () => void): () => void {
    const authorize = (requester: Requester): Promise<void> => this.authorizeRunning(requester, server, tool);
    return this.monitor.watch(credentials, { authorize }, cancel);
  }
}
