import { Injectable } from '@nestjs/common';
import { Database, type Transaction } from '@toolgate/database';

const SINGLETON_ROW = { id: 1 };

export interface SearchSettings {
  learning: boolean;
  synonyms: string[][];
  resetAt: Date | null;
}

@Injectable()
export class SearchSettingsRepository {
  constructor(private readonly database: Database) {}

  async read(): Promise<SearchSettings> {
    const row = await this.database.searchSetting.findUnique({ where: SINGLETON_ROW });
    const { learning = true, synonymsJson = '[]', resetAt = null } = row ?? {};
    return { learning, synonyms: JSON.parse(synonymsJson) as string[][], resetAt };
  }

  async write(tx: Transaction, { synonyms, ...rest }: Partial<SearchSettings>): Promise<void> {
    const data = { ...rest, synonymsJson: synonyms && JSON.stringify(synonyms) };
    await tx.searchSetting.upsert({ where: SINGLETON_ROW, create: { ...SINGLETON_ROW, ...data }, update: data });
  }
}
