import { parseRequest, type InputOf } from '@toolgate/contracts';
import {
  IMPORT_BATCH_SIZE,
  ImportedKeySchema,
  ImportedTeamSchema,
  ImportedUserSchema,
  ImportOperations,
  type ImportedKey,
  type ImportedTeam,
  type ImportKind,
} from '@toolgate/contracts/keys';
import type { z } from 'zod';
import { getLitellmAccess, getToolgateAccess } from './access-comparison.ts';
import type { ReportEntry } from './report.ts';
import type { KeyRow, LitellmTables } from './source.ts';
import { translateUser, RecordTranslator } from './translate.ts';
import type { ImportTarget, ServerMapping } from './upstreams.ts';

/** The team of the keys that LiteLLM's own web interface signs in with. */
const SESSION_TEAM = 'litellm-dashboard';

type Batch = InputOf<typeof ImportOperations.apply>;

/** Imports users, teams and keys. */
export class RecordImporter {
  private readonly entries: ReportEntry[] = [];
  private readonly translator: RecordTranslator;

  constructor(
    private readonly source: LitellmTables,
    private readonly servers: ServerMapping,
    private readonly target: ImportTarget,
  ) {
    this.translator = new RecordTranslator(source, servers);
  }

  async run(): Promise<ReportEntry[]> {
    const { source, translator } = this;
    const inventory = await this.target.gateway.request(ImportOperations.inventory, {});
    const users = this.validateItems(
      'users',
      ImportedUserSchema,
      [...source.LiteLLM_UserTable.values()].map(translateUser),
    );
    const teams = this.validateItems(
      'teams',
      ImportedTeamSchema,
      [...source.LiteLLM_TeamTable.values()].map((row) => translator.translateTeam(row)),
    );
    const rows = [...source.LiteLLM_VerificationToken.values()].filter(({ team_id }) => team_id !== SESSION_TEAM);

    // Revocations come first, so that they hold even if a later step fails.
    await this.remove(
      'keys',
      inventory.keys,
      rows.map(({ token }) => token),
    );
    await this.send('users', users);
    await this.send('teams', teams);

    const missing = new Set(
      this.entries
        .filter(({ outcome }) => outcome === 'failed' || outcome === 'conflict')
        .map(({ kind, id }) => `${kind}:${id}`),
    );
    const teamsById = new Map<string | null, ImportedTeam>(
      teams.filter(({ id }) => !missing.has(`teams:${id}`)).map((team) => [team.id, team]),
    );
    const keyDetails = new Map<string, Partial<ReportEntry>>();
    const translated = rows.map((row) =>
      this.translateKey(row, teamsById.get(row.team_id), missing.has(`users:${row.user_id}`), keyDetails),
    );
    const keys = this.validateItems('keys', ImportedKeySchema, translated);
    await this.send('keys', keys);

    // A key that can no longer be translated is deleted, so that its previous version stops working.
    const [known, sent] = [new Set(inventory.keys), new Set(keys.map(({ id }) => id))];
    await this.remove(
      'keys',
      [...keyDetails.keys()].filter((id) => known.has(id)),
      [...sent],
    );
    await this.remove(
      'teams',
      inventory.teams,
      teams.map(({ id }) => id),
    );
    await this.remove(
      'users',
      inventory.users,
      users.map(({ id }) => id),
    );
    const isActiveKey = ({ kind, outcome }: ReportEntry): boolean =>
      kind === 'keys' && ['created', 'updated', 'unchanged'].includes(outcome);
    return this.entries.map((entry) => (isActiveKey(entry) ? { ...entry, ...keyDetails.get(entry.id) } : entry));
  }

  private translateKey(
    row: KeyRow,
    team: ImportedTeam | undefined,
    lacksUser: boolean,
    keyDetails: Map<string, Partial<ReportEntry>>,
  ): ImportedKey {
    const blockReasons = this.translator.listBlockReasons(row);
    if (row.team_id !== null && !team) blockReasons.push(`its team ${row.team_id} could not be imported`);
    if (lacksUser) blockReasons.push(`its user ${row.user_id} could not be imported`);
    const key = this.translator.translateKey(row, team, blockReasons);
    keyDetails.set(key.id, {
      name: key.alias ?? key.name,
      reason: blockReasons.length > 0 ? `It is imported as blocked: ${blockReasons.join('; ')}.` : undefined,
      before: getLitellmAccess(this.source, row, this.servers),
      after: getToolgateAccess(this.source, key, team, this.servers),
    });
    return key;
  }

  private validateItems<Item extends { id: string }>(kind: ImportKind, schema: z.ZodType<Item>, items: Item[]): Item[] {
    return items.flatMap((item) => {
      try {
        return parseRequest(schema, item);
      } catch (error) {
        this.entries.push({ kind, id: item.id, outcome: 'failed', reason: (error as Error).message });
        return [];
      }
    });
  }

  private remove(kind: ImportKind, previousIds: string[], currentIds: string[]): Promise<void> {
    const removedIds = [...new Set(previousIds).difference(new Set(currentIds))];
    return this.send(
      'remove',
      removedIds.map((id) => ({ kind, id })),
    );
  }

  private async send<Field extends ImportKind | 'remove'>(
    field: Field,
    items: NonNullable<Batch[Field]>,
  ): Promise<void> {
    const { gateway, dryRun } = this.target;
    for (let start = 0; start < items.length; start += IMPORT_BATCH_SIZE) {
      const batch = { dry_run: dryRun, [field]: items.slice(start, start + IMPORT_BATCH_SIZE) };
      this.entries.push(...(await gateway.request(ImportOperations.apply, batch)));
    }
  }
}
