import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import type { ImportKind, ImportOperations, ImportOutcome } from '@toolgate/contracts/keys';
import type { Caller } from '@toolgate/service-runtime';
import { ServerLookupService } from '../access-settings/server-lookup.service.ts';
import { TransactionManager, type UnitOfWork } from '../storage/transaction.manager.ts';
import {
  createKeyTarget,
  createTeamTarget,
  createUserTarget,
  type ImportSource,
  type ImportTarget,
  type ImportWrite,
} from './import-targets.ts';

type Operations = typeof ImportOperations;
type Outcomes = ResponseOf<Operations['apply']>;

/**
 * Writes a record only if its source has changed since the last import, which preserves local edits. A local deletion
 * or block is never reverted.
 */
async function importRecords<Source extends ImportSource, Stored>(
  unitOfWork: UnitOfWork,
  target: ImportTarget<Source, Stored>,
  sources: Source[],
  dryRun: boolean,
): Promise<Outcomes> {
  const { kind } = target;
  if (sources.length === 0) return [];
  const ids = sources.map(({ id }) => id);
  const [importedRecords, existing] = [await unitOfWork.imports.find(kind, ids), await target.find(ids)];
  const orphans = new Set(await target.findOrphans?.(sources));
  const writes = new Map<string, ImportWrite<Source, Stored> & { fingerprint: string }>();

  function planImport(source: Source): ImportOutcome {
    const fingerprint = hash('sha256', JSON.stringify(source), 'base64url');
    const [previousImport, stored = null] = [importedRecords.get(source.id), existing.get(source.id)];
    if (previousImport && !stored) return 'deleted_here';
    if ((!previousImport && stored) || writes.has(source.id)) return 'conflict';
    if (previousImport?.fingerprint === fingerprint) return 'unchanged';
    if (orphans.has(source)) return 'deleted_here';
    writes.set(source.id, { source, stored, wasBlockedAtSource: previousImport?.blocked ?? false, fingerprint });
    return stored ? 'updated' : 'created';
  }

  const outcomes = sources.map((source) => ({ kind, id: source.id, outcome: planImport(source) }));
  if (dryRun) return outcomes;
  await target.write([...writes.values()]);
  await unitOfWork.imports.save(
    kind,
    [...writes].map(([id, { source, fingerprint }]) => ({ id, fingerprint, blocked: source.blocked ?? false })),
  );
  return outcomes;
}

@Injectable()
export class ImportService {
  constructor(
    private readonly transactions: TransactionManager,
    private readonly serverLookup: ServerLookupService,
  ) {}

  async apply(caller: Caller, request: RequestOf<Operations['apply']>): Promise<Outcomes> {
    const { dry_run: dryRun, users, teams, keys } = request;
    const servers = await this.serverLookup.listServersIfReferenced(
      ...[...teams, ...keys].map(({ settings }) => settings),
    );
    return this.transactions.commit(caller, async (unitOfWork) => {
      const targets = {
        users: createUserTarget(unitOfWork),
        teams: createTeamTarget(unitOfWork, servers),
        keys: createKeyTarget(unitOfWork, servers),
      };
      const outcomes = [
        ...(await importRecords(unitOfWork, targets.users, users, dryRun)),
        ...(await importRecords(unitOfWork, targets.teams, teams, dryRun)),
        ...(await importRecords(unitOfWork, targets.keys, keys, dryRun)),
      ];
      for (const { kind, id } of request.remove) {
        if (!(await unitOfWork.imports.find(kind, [id])).has(id)) continue;
        outcomes.push({ kind, id, outcome: 'deleted' });
        if (dryRun) continue;
        await targets[kind].remove(id);
        await unitOfWork.imports.delete(kind, id);
      }
      return outcomes;
    });
  }

  async listImportedIds(): Promise<Record<ImportKind, string[]>> {
    const { imports } = this.transactions.repositories;
    return {
      users: await imports.listIds('users'),
      teams: await imports.listIds('teams'),
      keys: await imports.listIds('keys'),
    };
  }
}
