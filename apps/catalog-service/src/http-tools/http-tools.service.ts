import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { toStorableText, ToolgateError } from '@toolgate/contracts';
import { isHttpApi, type HttpBinding, type HttpTool, type HttpToolView } from '@toolgate/contracts/catalog';
import { ChangeLog, type Transaction } from '@toolgate/database';
import { isProxyAdmin } from '@toolgate/policy';
import type { Caller } from '@toolgate/service-runtime';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { ToolOwnershipService } from '../tools/tool-ownership.service.ts';
import { buildToolChange, buildToolRow } from '../sync/tool-list.writer.ts';
import { getToolTags } from '../model/change-tags.ts';
import type { Server } from '../model/server.ts';
import { computeFingerprint } from '../model/definitions.ts';
import { getSearchName, computeToolId } from '../model/tool-names.ts';
import { ToolRepository, type ToolRow } from '../storage/tool.repository.ts';
import { isRegistered } from '../model/http-binding.ts';
import { buildRegisteredDefinition, toRegisteredToolViews } from './registration.ts';
import { isRestricted, mayOverlap } from './restrictions.ts';

/** Registers single HTTP endpoints as tools. They are stored with the tools from the server's OpenAPI document. */
@Injectable()
export class HttpToolsService {
  constructor(
    private readonly ownership: ToolOwnershipService,
    private readonly catalog: CatalogCache,
    private readonly tools: ToolRepository,
    private readonly changeLog: ChangeLog,
    private readonly settings: Settings,
  ) {}

  async list(caller: Caller, reference: string): Promise<HttpToolView[]> {
    return this.listRegisteredTools(await this.getHttpApiServer(caller, reference));
  }

  async put(caller: Caller, reference: string, tool: HttpTool, action: 'register' | 'replace'): Promise<HttpToolView> {
    const server = await this.getHttpApiServer(caller, reference);
    const { schema_characters, registered_tools } = this.settings.current.toolgate.http_apis;
    const { definition, binding } = buildRegisteredDefinition(tool, schema_characters);
    const [id, name] = [computeToolId(server.id, tool.name), getSearchName(server.prefix, tool.name)];
    this.assertNotRestricted(caller, server, id, binding);
    if (action === 'register' && this.listRegisteredTools(server).length >= registered_tools) {
      const message = `${server.name} has ${registered_tools} registered tools. Raise toolgate.http_apis.registered_tools.`;
      throw new ToolgateError('too_large', message);
    }
    const listed = { name: tool.name, hash: computeFingerprint(definition), json: JSON.stringify(definition) };
    await this.changeLog.commit(caller, async (tx, recordChange) => {
      const before = await (action === 'replace'
        ? this.getRegisteredRow(tx, server, tool.name)
        : this.assertNameAvailable(tx, server, tool.name));
      const needsApproval = server.stored.settings.pin_tools && !isProxyAdmin(caller);
      await this.tools.put(tx, server.id, [buildToolRow(id, listed, before, needsApproval)], new Date());
      if (before?.hash !== listed.hash)
        await this.tools.recordChanges(tx, server.id, [buildToolChange(server, id, before, listed)]);
      await this.tools.bumpInfoRevision(tx, server.id);
      const detail = { method: tool.method, path: toStorableText(tool.path), hash: listed.hash };
      recordChange({ tags: getToolTags(server.id), audit: { action: `tool.${action}`, target: name, detail } });
    });
    await this.catalog.waitForLatestRevision();
    const view = this.listRegisteredTools(server).find((each) => each.name === tool.name);
    if (view) return view;
    throw new ToolgateError('not_found', `${name} was removed as soon as it was stored.`);
  }

  async delete(caller: Caller, reference: string, name: string): Promise<void> {
    const server = await this.getHttpApiServer(caller, reference);
    const id = computeToolId(server.id, name);
    this.assertNotRestricted(caller, server, id);
    await this.changeLog.commit(caller, async (tx, recordChange) => {
      const before = await this.getRegisteredRow(tx, server, name);
      await this.tools.delete(tx, [id]);
      await this.tools.recordChanges(tx, server.id, [buildToolChange(server, id, before)]);
      await this.tools.invalidateListHash(tx, server.id);
      await this.tools.bumpInfoRevision(tx, server.id);
      recordChange({
        tags: getToolTags(server.id),
        audit: { action: 'tool.delete', target: getSearchName(server.prefix, name) },
      });
    });
  }

  private async getHttpApiServer(caller: Caller, reference: string): Promise<Server> {
    const server = await this.ownership.getEditableServer(caller, reference);
    if (isHttpApi(server.definition)) return server;
    const message = `${server.name} is an MCP server, which lists its own tools. Register on a server with http_api or spec_path.`;
    throw new ToolgateError('invalid_request', message);
  }

  private listRegisteredTools(server: Server): HttpToolView[] {
    return this.catalog.getToolList(server.id).tools.flatMap(toRegisteredToolViews);
  }

  private async getRegisteredRow(tx: Transaction, server: Server, name: string): Promise<ToolRow> {
    const [row] = await this.tools.findRows(tx, [computeToolId(server.id, name)]);
    if (!row) throw new ToolgateError('not_found', `${server.name} has no registered tool '${name}'.`);
    if (isRegistered(row)) return row;
    throw new ToolgateError(
      'invalid_request',
      `'${name}' comes from the OpenAPI document of ${server.name}. Change it there.`,
    );
  }

  private async assertNameAvailable(tx: Transaction, server: Server, name: string): Promise<undefined> {
    const [row] = await this.tools.findRows(tx, [computeToolId(server.id, name)]);
    if (!row && !this.catalog.getToolList(server.id).byName.has(getSearchName(server.prefix, name))) return;
    const conflictingKind = isRegistered(row) ? 'a registered tool' : 'an operation in its OpenAPI document';
    const message = `${server.name} already has ${conflictingKind} named '${name}'. Choose another name.`;
    throw new ToolgateError('conflict', message, { param: 'name' });
  }

  /** Prevents a team admin from changing a restricted tool, or from registering its endpoint under another name. */
  private assertNotRestricted(caller: Caller, server: Server, id: string, added?: HttpBinding): void {
    if (isProxyAdmin(caller)) return;
    const restricted = this.catalog
      .getToolList(server.id)
      .tools.find(
        (tool) => (tool.id === id || (added && tool.binding && mayOverlap(added, tool.binding))) && isRestricted(tool),
      );
    if (!restricted) return;
    const message = `A proxy admin restricted ${restricted.name}, so only a proxy admin may change it or register its endpoint again.`;
    throw new ToolgateError('forbidden', message);
  }
}
