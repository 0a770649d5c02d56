import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { StoredResponse } from '@toolgate/contracts/chat';
import { Database } from '@toolgate/database';

/** `id` is hashed because it can have any length and characters that Postgres rejects. */
function toPrimaryKey({ owner, id }: StoredResponse): { owner: string; subject: string } {
  return { owner, subject: hash('sha256', JSON.stringify(id), 'base64url') };
}

@Injectable()
export class StoredResponseRepository {
  constructor(private readonly database: Database) {}

  async save(response: StoredResponse, providerId: string): Promise<void> {
    const [key, update] = [toPrimaryKey(response), { providerId: JSON.stringify(providerId) }];
    await this.database.storedResponse.upsert({ where: { owner_subject: key }, create: { ...key, ...update }, update });
  }

  async findProviderId(response: StoredResponse): Promise<string | null> {
    const row = await this.database.storedResponse.findUnique({ where: { owner_subject: toPrimaryKey(response) } });
    return row && (JSON.parse(row.providerId) as string);
  }

  /** Returns whether `conversation.owner` is the first owner that used this id. */
  async claimConversation(conversation: StoredResponse): Promise<boolean> {
    const row = toPrimaryKey(conversation);
    await this.database.conversationOwner.createMany({ data: row, skipDuplicates: true });
    return (await this.database.conversationOwner.count({ where: row })) > 0;
  }

  async deleteCreatedBefore(cutoff: Date): Promise<void> {
    await this.database.storedResponse.deleteMany({ where: { createdAt: { lt: cutoff } } });
  }
}
