import { Injectable } from '@nestjs/common';
import { removeCardAddresses, type AgentCard, type AgentSettings } from '@toolgate/contracts/registry';
import { Database, type Row, type Transaction } from '@toolgate/database';
import { EncryptionService } from '@toolgate/encryption';
import { readPages } from '../search/read-pages.ts';
import { maskCardUrls } from './masking.ts';

export type AgentRow = Row.Agent;

/** Agent settings after the id was assigned and the card was resolved. */
export type StoredAgentSettings = AgentSettings & { agent_id: string; agent_card_params: AgentCard };

const ENCRYPTION_PURPOSE = 'agent';

@Injectable()
export class AgentRepository {
  constructor(
    private readonly database: Database,
    private readonly encryption: EncryptionService,
  ) {}

  readPages(ids?: string[]): AsyncIterable<AgentRow[]> {
    return readPages(ids, (query) => this.database.agent.findMany(query));
  }

  listAll(tx: Transaction): Promise<AgentRow[]> {
    return tx.agent.findMany();
  }

  /** Ids and names share one namespace, because a grant or a URL can contain either. */
  findByIdOrName(tx: Transaction, ...names: string[]): Promise<AgentRow[]> {
    return tx.agent.findMany({ where: { OR: [{ id: { in: names } }, { name: { in: names } }] } });
  }

  /** Returns undefined if `row` was encrypted with a secret that is no longer configured. */
  decryptSettings(row: AgentRow): StoredAgentSettings | undefined {
    const text = this.encryption.decrypt(ENCRYPTION_PURPOSE, row.encryptedSettings);
    return text === undefined ? undefined : (JSON.parse(text) as StoredAgentSettings);
  }

  create(tx: Transaction, settings: StoredAgentSettings): Promise<AgentRow> {
    return tx.agent.create({ data: { ...this.toColumns(settings), source: 'api' } });
  }

  async createFromConfig(tx: Transaction, agents: StoredAgentSettings[]): Promise<void> {
    await tx.agent.createMany({ data: agents.map((settings) => ({ ...this.toColumns(settings), source: 'config' })) });
  }

  update(tx: Transaction, settings: StoredAgentSettings): Promise<AgentRow> {
    return tx.agent.update({ where: { id: settings.agent_id }, data: this.toColumns(settings) });
  }

  async delete(tx: Transaction, ids: string[]): Promise<void> {
    await tx.agent.deleteMany({ where: { id: { in: ids } } });
  }

  /** Re-encrypts rows that use a previous secret. Returns the number of rows that did not use the current secret. */
  async reencrypt(tx: Transaction): Promise<number> {
    const rows = await tx.agent.findMany({
      where: { NOT: { encryptedSettings: { startsWith: this.encryption.currentPrefix } } },
    });
    for (const { id, encryptedSettings, updatedAt } of rows) {
      const text = this.encryption.decrypt(ENCRYPTION_PURPOSE, encryptedSettings);
      if (text)
        await tx.agent.update({
          where: { id },
          data: { encryptedSettings: this.encryption.encrypt(ENCRYPTION_PURPOSE, text), updatedAt },
        });
    }
    return rows.length;
  }

  private toColumns(
    settings: StoredAgentSettings,
  ): Pick<AgentRow, 'id' | 'name' | 'card' | 'groups' | 'encryptedSettings'> {
    return {
      id: settings.agent_id,
      name: settings.agent_name,
      card: JSON.stringify(maskCardUrls(removeCardAddresses(settings.agent_card_params), settings)),
      groups: settings.agent_access_groups ?? [],
      encryptedSettings: this.encryption.encrypt(ENCRYPTION_PURPOSE, JSON.stringify(settings)),
    };
  }
}
