import type { GroupFilterResult, IdList, SearchFilter } from '@toolgate/search';
import type { CatalogView } from '../cache/catalog-view.ts';
import type { Tool } from '../model/tool.ts';
import { getDocumentId } from '../indexing/tool-document.ts';
import type { IndexedTool, ToolIndexService } from '../indexing/tool-index.service.ts';

type Index = Pick<ToolIndexService, 'version' | 'isIndexed'>;

/** Builds and caches the `SearchFilter` for a view. */
export class ViewFilterCache {
  private readonly index: Index;
  private readonly ids = new WeakMap<CatalogView, IdList>();
  private groupResults = new WeakMap<CatalogView, Map<string, GroupFilterResult>>();
  private version = -1;

  constructor(index: Index) {
    this.index = index;
  }

  /** `predicate` further restricts the view's tools. */
  getFilter(view: CatalogView, predicate?: (tool: Tool) => boolean): SearchFilter<IndexedTool> {
    return {
      group: (group) => (predicate ? view.getServerTools(group) !== undefined : this.filterGroup(view, group)),
      item({ group, toolId }) {
        const tool = view.findTool(group, toolId);
        return tool !== undefined && (predicate?.(tool) ?? true);
      },
      ids: this.ids.get(view) ?? this.listIds(view),
    };
  }

  private listIds(view: CatalogView): IdList {
    const ids = {
      size: view.parts.reduce((sum, part) => sum + view.listServerTools(part).length, 0),
      // A view with a caller's own lists is made for one request.
      isTransient: view.parts.some(({ server }) => server.perCaller),
      keys: (): string[] =>
        view.parts.flatMap((part) => view.listServerTools(part).map((tool) => getDocumentId(tool, part.list.group))),
    };
    this.ids.set(view, ids);
    return ids;
  }

  /** Returns `whole` if every tool of `group` is allowed, which avoids per-tool lookups that cost more than scoring. */
  private filterGroup(view: CatalogView, group: string): GroupFilterResult {
    if (this.version !== this.index.version) [this.groupResults, this.version] = [new WeakMap(), this.index.version];
    let results = this.groupResults.get(view);
    if (!results) this.groupResults.set(view, (results = new Map()));
    const known = results.get(group);
    if (known) return known;
    const part = view.getServerTools(group);
    if (!part) return false;
    const result =
      this.index.isIndexed(part.list) && view.listServerTools(part).length === part.list.tools.length ? 'whole' : true;
    results.set(group, result);
    return result;
  }
}
