export { ChangeLog, type Actor, type ChangeRecord, type RecordChange } from './change-log.ts';
export { Database, openDatabase, type Transaction } from './database.ts';
export { mapDatabaseError, isUniqueViolation } from './errors.ts';
export { Prisma } from './generated/client.ts';
export type * as Row from './generated/client.ts';
export { escapeLike } from './like-pattern.ts';
export { getRetentionCutoff } from './retention.ts';
