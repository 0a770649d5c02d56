import { Injectable } from '@nestjs/common';
import { ChangeLog, Database, type Actor, type RecordChange, type Transaction } from '@toolgate/database';
import { EncryptionService } from '@toolgate/encryption';
import { ConnectionRepository } from './connection.repository.ts';
import { ImportRepository } from './import.repository.ts';
import { KeyRepository } from './key.repository.ts';
import { TeamRepository } from './team.repository.ts';
import { UserRepository } from './user.repository.ts';

export interface Repositories {
  keys: KeyRepository;
  teams: TeamRepository;
  users: UserRepository;
  imports: ImportRepository;
  connections: ConnectionRepository;
}

/** The repositories of one transaction, and the function that records its changes. */
export interface UnitOfWork extends Repositories {
  recordChange: RecordChange;
}

function createRepositories(db: Transaction, encryption: EncryptionService): Repositories {
  return {
    keys: new KeyRepository(db),
    teams: new TeamRepository(db),
    users: new UserRepository(db),
    imports: new ImportRepository(db),
    connections: new ConnectionRepository(db, encryption),
  };
}

@Injectable()
export class TransactionManager {
  /** For queries outside a transaction. */
  readonly repositories: Repositories;

  constructor(
    database: Database,
    private readonly changeLog: ChangeLog,
    private readonly encryption: EncryptionService,
  ) {
    this.repositories = createRepositories(database, encryption);
  }

  commit<Result>(actor: Actor, work: (unitOfWork: UnitOfWork) => Promise<Result>): Promise<Result> {
    return this.changeLog.commit(actor, (tx, recordChange) =>
      work({ ...createRepositories(tx, this.encryption), recordChange }),
    );
  }
}
