import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import type { ToolMetrics } from '@toolgate/contracts/catalog';
import { canReadAll, type Requester } from '@toolgate/policy';
import type { CatalogView } from '../cache/catalog-view.ts';
import type { Tool } from '../model/tool.ts';
import { GLOBAL_SCOPE, LearningScopeService } from './learning-scope.service.ts';
import { createEmptyTotals, SUM_FIELDS, USAGE_OBSERVED, type Transition, type Totals } from './topics.ts';
import { ScopedCache } from './scoped-cache.ts';
import { MAX_CACHED_ROWS, ToolUsageRepository } from './tool-usage.repository.ts';

const MAX_TRANSITIONS_PER_TOOL = 100;

export function getToolReference({ server, id }: Tool): string {
  return `${server.id} ${id}`;
}

function sumTotals(previous: Totals | undefined, added: Totals): Totals {
  const sum = previous ?? createEmptyTotals(added.scope, added.toolId);
  for (const field of SUM_FIELDS) sum[field] += added[field];
  return sum;
}

/** Caches recent call statistics and tool transitions for each learning scope. */
@Injectable()
export class ToolUsageService {
  private readonly globalTotals = new Map<string, Totals>();
  private readonly totals = new ScopedCache<Totals>(MAX_CACHED_ROWS);
  private readonly transitions = new ScopedCache<Map<string, number>>(MAX_CACHED_ROWS);

  constructor(
    private readonly usage: ToolUsageRepository,
    private readonly scopes: LearningScopeService,
    bus: Bus,
  ) {
    bus.subscribe(USAGE_OBSERVED, (observed) => {
      for (const added of observed.totals)
        this.globalTotals.set(added.toolId, sumTotals(this.globalTotals.get(added.toolId), added));
      this.add(observed);
    });
  }

  async load(): Promise<void> {
    const stored = await this.usage.load(this.scopes.isShared);
    this.globalTotals.clear();
    for (const totals of stored.globalTotals) this.globalTotals.set(totals.toolId, totals);
    this.totals.clear();
    this.transitions.clear();
    this.add(stored);
  }

  getTotals(scope: string, toolId: string): Totals | undefined {
    return scope === GLOBAL_SCOPE ? this.globalTotals.get(toolId) : this.totals.get(scope, toolId);
  }

  getMetrics(caller: Requester, toolId: string): ToolMetrics {
    const {
      calls = 0,
      answered = 0,
      succeeded = 0,
      totalMs = 0,
    } = this.getTotals(this.getReportScope(caller), toolId) ?? {};
    return {
      calls,
      availability: calls > 0 ? answered / calls : null,
      success_rate: answered > 0 ? succeeded / answered : null,
      latency_ms: answered > 0 ? totalMs / answered : null,
    };
  }

  sortByCalls(caller: Requester, tools: Tool[]): Tool[] {
    const scope = this.getReportScope(caller);
    const { used = [], unused = [] } = Object.groupBy(tools, ({ id }) =>
      this.getTotals(scope, id) ? 'used' : 'unused',
    );
    const getCallCount = ({ id }: Tool): number => this.getTotals(scope, id)?.calls ?? 0;
    return used.sort((a, b) => getCallCount(b) - getCallCount(a)).concat(unused);
  }

  /** Returns the tools in `view` that were called right after `tool`, most frequent first. */
  listNextTools(caller: Requester, tool: Tool, view: CatalogView): Tool[] {
    return [...(this.transitions.get(this.scopes.getCallerScope(caller), tool.id) ?? [])]
      .sort(([a, weightOfA], [b, weightOfB]) => weightOfB - weightOfA || (a < b ? -1 : 1))
      .flatMap(([reference]) => view.findTool(...(reference.split(' ') as [string, string])) ?? []);
  }

  private getReportScope(caller: Requester): string {
    return canReadAll(caller) ? GLOBAL_SCOPE : this.scopes.getCallerScope(caller);
  }

  private add({ totals, transitions }: { totals: Totals[]; transitions: Transition[] }): void {
    for (const added of totals) {
      const { scope, toolId } = added;
      this.totals.set(scope, toolId, sumTotals(this.totals.get(scope, toolId), added));
    }
    for (const { scope: storedScope, toolId, next, weight } of transitions) {
      const scope = this.scopes.resolveScope(storedScope);
      const weights = this.transitions.get(scope, toolId) ?? new Map<string, number>();
      if (weights.size < MAX_TRANSITIONS_PER_TOOL || weights.has(next))
        weights.set(next, (weights.get(next) ?? 0) + weight);
      this.transitions.set(scope, toolId, weights, weights.size);
    }
  }
}
