import { Injectable } from '@nestjs/common';
import type { LintFinding } from '@toolgate/contracts/catalog';
import { forEachYielding } from '@toolgate/service-runtime/event-loop';
import { Logger } from '@toolgate/telemetry';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { RefreshScheduler } from '../sync/refresh.scheduler.ts';
import { ToolIndexService } from '../indexing/tool-index.service.ts';
import type { Tool } from '../model/tool.ts';

export const WRITING_GUIDE =
  'Say what the tool does to what, in the words that a user would ask in; when to choose it over its neighbours; ' +
  'and what it returns. Template: "<Verb> <object> in <system>. Use it when <situation>; for <other case> use ' +
  '<other tool>. Returns <result>." See docs/guides/writing-descriptions.md.';

/** Registration lints only this many tools. `GET /v1/tools/lint` checks all of them. */
const REGISTRATION_LINT_LIMIT = 200;
const LINT_TIMEOUT_MS = 10_000;

export type ToolFinding = LintFinding & { tool_id: string; name: string };

@Injectable()
export class DescriptionLintService {
  private findings = new WeakMap<Tool, ToolFinding[]>();
  private version = -1;

  constructor(
    private readonly index: ToolIndexService,
    private readonly catalog: CatalogCache,
    private readonly logger: Logger,
    scheduler: RefreshScheduler,
  ) {
    scheduler.onNewList((serverId) => {
      this.logFindings(serverId).catch((err: unknown) => logger.debug({ err }, 'Could not lint a new tool list'));
    });
  }

  lintTool(tool: Tool): ToolFinding[] {
    // Any catalog change may add or remove a near-duplicate.
    if (this.version !== this.catalog.version) [this.findings, this.version] = [new WeakMap(), this.catalog.version];
    const { id: tool_id, name } = tool;
    const findings =
      this.findings.get(tool) ??
      this.index.searchIndex.lint(name).map(({ rule, message }) => ({ tool_id, name, rule, message }));
    this.findings.set(tool, findings);
    return findings;
  }

  /** Stops after `LINT_TIMEOUT_MS`. Findings are cached, so the next request continues from there. */
  async lintTools(tools: Tool[]): Promise<{ findings: ToolFinding[]; unchecked: number }> {
    const deadline = performance.now() + LINT_TIMEOUT_MS;
    const findings: ToolFinding[] = [];
    let unchecked = 0;
    await forEachYielding(tools, (tool) => {
      if (performance.now() < deadline) findings.push(...this.lintTool(tool));
      else unchecked++;
    });
    return { findings, unchecked };
  }

  async lintServerSample(serverId: string): Promise<ToolFinding[]> {
    return (await this.lintTools(this.catalog.getToolList(serverId).tools.slice(0, REGISTRATION_LINT_LIMIT))).findings;
  }

  private async logFindings(serverId: string): Promise<void> {
    await this.catalog.waitForSync((load) => load.serverId === serverId);
    const { length: findings } = await this.lintServerSample(serverId);
    if (findings === 0) return;
    const server = this.catalog.getServer(serverId)?.name;
    this.logger.info({ server, findings }, 'Some descriptions will be hard to find; GET /v1/tools/lint lists them');
  }
}
