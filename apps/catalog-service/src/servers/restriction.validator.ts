import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { UpstreamLister } from '../upstreams/upstream.lister.ts';
import { describeMisspellings, findMisspellings, listRestrictions } from '../model/misspelled-restrictions.ts';
import { toServerDefinition, type ServerDraft } from '../model/server.ts';

const LISTING_TIMEOUT_MS = 5_000;

function listRestrictionEntries({ settings }: ServerDraft): Set<string> {
  const restrictions = listRestrictions(settings);
  return new Set(restrictions.flatMap(({ field, patterns }) => patterns.map((pattern) => `${field} ${pattern}`)));
}

/** Rejects a misspelled tool name in a restriction before the server is stored. */
@Injectable()
export class RestrictionValidator {
  constructor(
    private readonly catalog: CatalogCache,
    private readonly lister: UpstreamLister,
  ) {}

  /** Entries that `before` already has are not checked, so they never block an unrelated update. */
  async assertNoMisspellings(draft: ServerDraft, before?: ServerDraft): Promise<void> {
    const addedEntries = listRestrictionEntries(draft).difference(before ? listRestrictionEntries(before) : new Set());
    if (addedEntries.size === 0) return;
    const toolNames = await this.listToolNames(draft, before);
    const misspellings = (await findMisspellings(draft.settings, toServerDefinition(draft), toolNames)).filter(
      ({ field, pattern }) => addedEntries.has(`${field} ${pattern}`),
    );
    if (misspellings.length === 0) return;
    throw new ToolgateError('invalid_request', describeMisspellings(misspellings), { param: misspellings[0]?.field });
  }

  private async listToolNames(draft: ServerDraft, before?: ServerDraft): Promise<string[]> {
    const { tools } = this.catalog.getToolList(draft.id);
    if (tools.length > 0 && before?.settings.url === draft.settings.url)
      return tools.map(({ attributes }) => attributes.name);
    const server = toServerDefinition({ ...draft, id: `test:${randomUUID()}` });
    try {
      const list = await this.lister.list({ server }, AbortSignal.timeout(LISTING_TIMEOUT_MS));
      return Array.from(list.tools.values(), ({ name }) => name);
    } catch {
      // An unreachable server may be stored. Its first successful listing withholds the tools with similar names.
      return [];
    }
  }
}
