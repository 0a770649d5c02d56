import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { ToolgateError } from '@toolgate/contracts';
import type { ToolInfo } from '@toolgate/contracts/catalog';
import { TeamOperations } from '@toolgate/contracts/keys';
import { isProxyAdmin } from '@toolgate/policy';
import type { Caller } from '@toolgate/service-runtime';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { requireServer, type Server } from '../model/server.ts';
import type { Tool } from '../model/tool.ts';

/** The `ToolInfo` fields that affect neither access nor the score multiplier, which a team admin may therefore set. */
const DESCRIPTIVE_FIELDS = new Set<string>([
  'description',
  'categories',
  'tags',
  'provider',
  'examples',
  'prerequisites',
  'safety_notes',
] satisfies (keyof ToolInfo)[]);

/**
 * Authorizes edits to a server's tools: a proxy admin or an admin of its `owner_team`. Others get the same error
 * whether or not the target exists.
 */
@Injectable()
export class ToolOwnershipService {
  constructor(
    private readonly catalog: CatalogCache,
    private readonly bus: Bus,
  ) {}

  async getEditableServer(caller: Caller, reference: string): Promise<Server> {
    await this.catalog.waitForLatestRevision();
    const matches = this.catalog.servers.filter(({ id, name, alias }) => [id, name, alias].includes(reference));
    await this.requireOwner(caller, matches.length > 0 ? requireServer(matches, reference) : undefined);
    return requireServer(matches, reference);
  }

  async getEditableTool(caller: Caller, reference: string, fields: string[]): Promise<Tool> {
    await this.catalog.waitForLatestRevision();
    await this.requireOwner(caller, this.findTool(reference)?.server);
    const tool = await this.getCurrentTool(reference);
    if (isProxyAdmin(caller)) return tool;
    const { pin_tools, pinned_tools } = tool.server.stored.settings;
    if (pin_tools || pinned_tools) {
      throw new ToolgateError(
        'forbidden',
        `The tools of ${tool.server.name} are pinned, so only a proxy admin may describe them.`,
      );
    }
    const forbiddenField = fields.find((field) => !DESCRIPTIVE_FIELDS.has(field));
    if (forbiddenField)
      throw new ToolgateError('forbidden', `Only a proxy admin may set ${forbiddenField}.`, { param: forbiddenField });
    return tool;
  }

  /** Does not authorize: call `getEditableTool` first. */
  async getCurrentTool(reference: string): Promise<Tool> {
    await this.catalog.waitForSync();
    const tool = this.findTool(reference);
    if (tool) return tool;
    throw new ToolgateError('not_found', `Tool '${reference}' not found.`);
  }

  private findTool(reference: string): Tool | undefined {
    return this.catalog.servers
      .values()
      .map(({ id }) => this.catalog.getToolList(id))
      .map(({ byId, byName }) => byId.get(reference) ?? byName.get(reference))
      .find(Boolean);
  }

  private async requireOwner(caller: Caller, server: Server | undefined): Promise<void> {
    if (isProxyAdmin(caller)) return;
    const { principal } = caller;
    const teamId = server?.stored.settings.owner_team;
    if (teamId !== undefined && (await this.bus.request(TeamOperations.isAdministered, { principal, teamId }))) return;
    throw new ToolgateError('admin_only', "Only a proxy admin, or an admin of the server's owner_team, may do this.");
  }
}
