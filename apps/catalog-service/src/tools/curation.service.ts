import { Injectable } from '@nestjs/common';
import { toStorableText, parseRequest, ToolgateError, type RequestOf } from '@toolgate/contracts';
import { ToolInfoSchema, type BrowseOperations as Browse, type ToolInfo } from '@toolgate/contracts/catalog';
import { ChangeLog } from '@toolgate/database';
import type { Caller } from '@toolgate/service-runtime';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { getToolTags } from '../model/change-tags.ts';
import { requireServer } from '../model/server.ts';
import { ToolRepository } from '../storage/tool.repository.ts';
import type { Tool } from '../model/tool.ts';

type InfoPatch = Omit<RequestOf<typeof Browse.describe>, 'tool'>;
type Example = NonNullable<ToolInfo['examples']>[number];

/** Admin edits to tools: descriptions, examples, flags and approvals. */
@Injectable()
export class CurationService {
  constructor(
    private readonly tools: ToolRepository,
    private readonly catalog: CatalogCache,
    private readonly changeLog: ChangeLog,
  ) {}

  describe(caller: Caller, tool: Tool, patch: InfoPatch): Promise<void> {
    return this.updateInfo(caller, tool, () => patch);
  }

  addExample(caller: Caller, tool: Tool, example: Example): Promise<void> {
    return this.updateInfo(caller, tool, ({ examples = tool.info.examples ?? [] }) => ({
      examples: [...examples.filter(({ query }) => query !== example.query), example],
    }));
  }

  /** Without a hash, it approves the definition that this replica shows, and no later one. */
  async approve(caller: Caller, tool: Tool, hash: string = tool.hash): Promise<void> {
    await this.changeLog.commit(caller, async (tx, recordChange) => {
      const [stored] = await this.tools.findRows(tx, [tool.id]);
      if (stored?.hash !== hash) {
        throw new ToolgateError(
          'conflict',
          `${tool.name} has changed again. Read its diff, then approve the new hash.`,
        );
      }
      await this.tools.approve(tx, tool.server.id, { id: tool.id, hash });
      const audit = { action: 'tool.approve', target: toStorableText(tool.name), detail: { hash } };
      recordChange({ tags: getToolTags(tool.server.id), audit });
    });
  }

  async approveAll(caller: Caller, reference: string): Promise<number> {
    await this.catalog.waitForSync(() => false);
    const { id, name } = requireServer(this.catalog.servers, reference);
    return this.changeLog.commit(caller, async (tx, recordChange) => {
      const approved = await this.tools.approve(tx, id);
      recordChange({
        tags: getToolTags(id),
        audit: { action: 'server.approve_tools', target: id, detail: { name, approved } },
      });
      return approved;
    });
  }

  private async updateInfo(caller: Caller, tool: Tool, createPatch: (info: ToolInfo) => InfoPatch): Promise<void> {
    await this.changeLog.commit(caller, async (tx, recordChange) => {
      const before = await this.tools.getInfo(tx, tool.id);
      const patch = createPatch(before);
      const fields = Object.entries({ ...before, ...patch }).filter(([, value]) => value !== null);
      await this.tools.setInfo(tx, tool.server.id, tool.id, parseRequest(ToolInfoSchema, Object.fromEntries(fields)));
      const detail = { fields: Object.keys(patch), disabled: patch.disabled, read_only: patch.read_only };
      recordChange({
        tags: getToolTags(tool.server.id),
        audit: { action: 'tool.update', target: toStorableText(tool.name), detail },
      });
    });
  }
}
