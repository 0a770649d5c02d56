import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf } from '@toolgate/contracts';
import {
  AgentSettingsSchema,
  type Agent,
  type AgentOperations,
  type AgentSettings,
} from '@toolgate/contracts/registry';
import { ChangeLog, type Transaction } from '@toolgate/database';
import type { Caller } from '@toolgate/service-runtime';
import { AgentCardService } from './agent-card.service.ts';
import { hasForeignCard, listForeignUrls, restrictCardOrigins } from './agent-origins.ts';
import { AgentQueryService, createAgentNotFoundError } from './agent-query.service.ts';
import { AgentCache, getAgentTags } from './agent.cache.ts';
import { AgentRepository, type AgentRow, type StoredAgentSettings } from './agent.repository.ts';
import { assertCredentialsResent, unmaskSettings } from './masking.ts';

type AgentChange = RequestOf<typeof AgentOperations.update>;

/** Fields that only responses have. A client that edits a response and sends it back gets no warning for them. */
const RESPONSE_ONLY_FIELDS = ['tool_name', 'source', 'created_at', 'updated_at', 'search_score', 'warnings', 'spend'];

function listIgnoredFieldWarnings(request: Record<string, unknown>): string[] {
  return Object.keys(request)
    .filter(
      (field) =>
        request[field] !== null && !(field in AgentSettingsSchema.shape) && !RESPONSE_ONLY_FIELDS.includes(field),
    )
    .map((field) => `${field} has no effect in Toolgate, and was not stored.`);
}

/** Registers, changes and deletes agents. */
@Injectable()
export class AgentService {
  constructor(
    private readonly agents: AgentRepository,
    private readonly cache: AgentCache,
    private readonly cardService: AgentCardService,
    private readonly queryService: AgentQueryService,
    private readonly changeLog: ChangeLog,
  ) {}

  async create(caller: Caller, request: RequestOf<typeof AgentOperations.create>): Promise<Agent> {
    const requested = AgentSettingsSchema.parse(unmaskSettings(request, undefined));
    const settings = await this.resolveCard({ ...requested, agent_id: requested.agent_id ?? randomUUID() });
    const row = await this.changeLog.commit(caller, async (tx, recordChange) => {
      await this.assertUniqueName(tx, settings);
      recordChange({
        tags: getAgentTags(settings.agent_id),
        audit: createAuditEntry('create', settings.agent_id, settings.agent_name),
      });
      return this.agents.create(tx, settings);
    });
    return this.queryService.toResponse(caller, row, listIgnoredFieldWarnings(request));
  }

  /** If `merge` is true, fields that `request` omits keep their stored values. */
  async update(caller: Caller, request: AgentChange, { merge }: { merge: boolean }): Promise<Agent> {
    const row = await this.getEditableAgent(request.agent_id);
    const stored = this.agents.decryptSettings(row);
    if (merge && !stored) throw this.queryService.createDecryptionError(row);
    const change = unmaskSettings(request, stored);
    // A new card clears the stored `agent_card_url`. A URL clears the stored card, which forces a fetch.
    const resetFields = change.agent_card_params
      ? { agent_card_url: null }
      : change.agent_card_url
        ? { agent_card_params: undefined }
        : {};
    const requested = AgentSettingsSchema.parse({ ...(merge && stored), ...resetFields, ...change });
    if (stored) assertCredentialsResent(request, requested, stored);
    const settings = await this.resolveCard({ ...requested, agent_id: row.id }, stored);

    const updated = await this.changeLog.commit(caller, async (tx, recordChange) => {
      const current = await this.assertUniqueName(tx, settings, row.id);
      if (!current) throw createAgentNotFoundError(request.agent_id);
      if (merge && current.encryptedSettings !== row.encryptedSettings) return undefined;
      recordChange({ tags: getAgentTags(row.id), audit: createAuditEntry('update', row.id, settings.agent_name) });
      return this.agents.update(tx, settings);
    });
    if (updated) return this.queryService.toResponse(caller, updated, listIgnoredFieldWarnings(request));
    throw new ToolgateError('conflict', `Agent ${row.name} was changed by another request meanwhile. Try again.`);
  }

  async delete(caller: Caller, idOrName: string): Promise<{ message: string }> {
    const { id, name } = await this.getEditableAgent(idOrName);
    await this.changeLog.commit(caller, async (tx, recordChange) => {
      await this.agents.delete(tx, [id]);
      recordChange({ tags: getAgentTags(id), audit: createAuditEntry('delete', id, name) });
    });
    return { message: `Agent ${id} deleted successfully` };
  }

  private async getEditableAgent(idOrName: string): Promise<AgentRow> {
    const row = (await this.cache.find(idOrName))?.row;
    if (!row) throw createAgentNotFoundError(idOrName);
    if (row.source === 'api') return row;
    throw new ToolgateError('invalid_request', `Agent ${row.name} comes from the config file. Change it there.`);
  }

  private async resolveCard(
    settings: AgentSettings & { agent_id: string },
    previous?: StoredAgentSettings,
  ): Promise<StoredAgentSettings> {
    const { agent_card_params: card, agent_card_url: url } = settings;
    if (card) {
      const parsed = this.cardService.parseCard(card);
      if (!url || listForeignUrls(parsed, settings).length === 0) return { ...settings, agent_card_params: parsed };
      // An update that keeps `agent_card_url` must not turn a fetched foreign origin into a trusted one.
      if (previous && hasForeignCard('api', previous)) {
        return { ...settings, agent_card_params: restrictCardOrigins(parsed, settings) };
      }
      // The admin supplied this origin. With `agent_card_url` stored, the card would count as fetched.
      return { ...settings, agent_card_url: null, agent_card_params: parsed };
    }
    if (url) return { ...settings, agent_card_params: await this.cardService.fetchCard(url, settings) };
    throw new ToolgateError('invalid_field', 'Give the card as agent_card_params, or its URL as agent_card_url.', {
      param: 'agent_card_params',
    });
  }

  /** Throws if an agent other than `ownId` has this id or name. Returns the row of `ownId`. */
  private async assertUniqueName(
    tx: Transaction,
    settings: StoredAgentSettings,
    ownId?: string,
  ): Promise<AgentRow | undefined> {
    const { agent_id, agent_name } = settings;
    const rows = await this.agents.findByIdOrName(tx, agent_id, agent_name);
    const conflicting = rows.find(({ id }) => id !== ownId);
    if (!conflicting) return rows[0];
    const conflict = [conflicting.id, conflicting.name].includes(agent_name) ? `name ${agent_name}` : `id ${agent_id}`;
    throw new ToolgateError('conflict', `Agent with ${conflict} already exists`);
  }
}

function createAuditEntry(verb: string, id: string, name: string): { action: string; target: string; detail: object } {
  return { action: `agent.${verb}`, target: id, detail: { agent_name: name } };
}
