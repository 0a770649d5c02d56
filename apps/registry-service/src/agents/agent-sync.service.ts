import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Settings, type Config } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { AgentCard, AgentSettings } from '@toolgate/contracts/registry';
import { ChangeLog } from '@toolgate/database';
import { Logger } from '@toolgate/telemetry';
import { AgentCardService } from './agent-card.service.ts';
import { listForeignUrls } from './agent-origins.ts';
import { getAgentTags } from './agent.cache.ts';
import { AgentRepository, type StoredAgentSettings } from './agent.repository.ts';

const CARD_WRITE_DEBOUNCE_MS = 50;

/** Synchronizes the stored config agents with the config file. */
@Injectable()
export class AgentSyncService {
  /** Keyed by config entry. A reload creates new entry objects, so their cards are fetched again. */
  private readonly fetchedCards = new WeakMap<AgentSettings, AgentCard>();
  private readonly loggedFailures = new WeakSet<AgentSettings>();
  private pendingSync: Promise<void> | undefined;

  constructor(
    private readonly agents: AgentRepository,
    private readonly cardService: AgentCardService,
    private readonly changeLog: ChangeLog,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  private get entries(): Config['agents'] {
    return [...this.settings.current.agents, ...this.settings.current.agent_list];
  }

  /** An agent whose card has not been fetched yet keeps the card stored from that URL, if there is one. */
  async sync(): Promise<void> {
    await this.changeLog.commit('system', async (tx, recordChange) => {
      const reencryptedCount = await this.agents.reencrypt(tx);
      const rows = await this.agents.listAll(tx);
      const usedNames = new Set(rows.flatMap(({ id, name, source }) => (source === 'api' ? [id, name] : [])));
      const stored = new Map(rows.filter(({ source }) => source === 'config').map((row) => [row.id, row]));
      const created: StoredAgentSettings[] = [];
      const changed: StoredAgentSettings[] = [];

      for (const entry of this.entries) {
        // The id depends only on `agent_name`, so grants by id stay valid when the card changes.
        const id = entry.agent_id ?? createHash('sha256').update(entry.agent_name).digest('hex');
        if (usedNames.has(id) || usedNames.has(entry.agent_name)) {
          this.logger.warn({ agent: entry.agent_name }, 'A config agent is skipped: another agent has its name or id');
          continue;
        }
        usedNames.add(id).add(entry.agent_name);
        const row = stored.get(id);
        const previousSettings = row && this.agents.decryptSettings(row);
        const previousCard =
          previousSettings?.agent_card_url === entry.agent_card_url ? previousSettings?.agent_card_params : undefined;
        const trustedCard =
          previousCard && listForeignUrls(previousCard, entry).length === 0 ? previousCard : undefined;
        const card = entry.agent_card_params ?? this.fetchedCards.get(entry) ?? trustedCard;
        if (!card) continue;
        const settings = { ...entry, agent_id: id, agent_card_params: card };
        // A renamed agent is deleted and inserted again, because row-by-row updates cannot swap two unique names.
        if (row?.name !== entry.agent_name) created.push(settings);
        else if (stored.delete(id) && JSON.stringify(settings) !== JSON.stringify(previousSettings))
          changed.push(settings);
      }

      await this.agents.delete(tx, [...stored.keys()]);
      for (const settings of changed) await this.agents.update(tx, settings);
      await this.agents.createFromConfig(tx, created);
      const detail = { created: created.length, updated: changed.length, deleted: stored.size };
      if (Object.values(detail).some(Boolean))
        recordChange({ tags: getAgentTags(), audit: { action: 'agent.sync', target: 'config', detail } });
      if (reencryptedCount > 0) recordChange({ tags: getAgentTags() });
    });
  }

  /** Fetches and stores the cards of entries with `agent_card_url`. Returns true if none is missing. */
  async fetchCards(): Promise<boolean> {
    const pendingEntries = this.entries.filter((entry) => !entry.agent_card_params && !this.fetchedCards.has(entry));
    const results = await Promise.all(pendingEntries.map((entry) => this.fetchCard(entry)));
    return results.every(Boolean);
  }

  /** Debounced, so that cards fetched at about the same time share one transaction. */
  private scheduleSync(): Promise<void> {
    return (this.pendingSync ??= sleep(CARD_WRITE_DEBOUNCE_MS).then(() => {
      this.pendingSync = undefined;
      return this.sync();
    }));
  }

  private async fetchCard(entry: AgentSettings): Promise<boolean> {
    try {
      this.fetchedCards.set(entry, await this.cardService.fetchCard(entry.agent_card_url!, entry));
      await this.scheduleSync();
      return true;
    } catch (cause) {
      this.fetchedCards.delete(entry);
      const { code, message } = ToolgateError.from(cause);
      if (code !== 'unavailable' && !this.loggedFailures.has(entry)) {
        this.loggedFailures.add(entry);
        this.logger.warn({ agent: entry.agent_name, reason: message }, 'Could not fetch the agent card; retrying');
      }
      return false;
    }
  }
}
