import { Controller, type Type } from '@nestjs/common';
import {
  ChangeOperations,
  createChangeTopic,
  type Change,
  type ChangeFeedName,
  type RequestOf,
  type ResponseOf,
} from '@toolgate/contracts';
import { FairQueue } from '@toolgate/messaging';
import { Handles } from '../bus-server/handles.ts';
import type { ServiceStorage } from '../bus-server/start-service.ts';
import { MIGRATIONS, VERSION } from '../command-line/installation.ts';
import type { Runtime } from '../runtime.ts';
import type { DataDirectory } from './data-directory.ts';

type ListChangesOperation = (typeof ChangeOperations)[ChangeFeedName];

interface DatabaseClient {
  $disconnect(): Promise<void>;
}

interface ChangeReader {
  listChangesSince(after: number | null): Promise<ResponseOf<ListChangesOperation>>;
}

/** The exports of `@toolgate/database` that startup uses. A service passes them in, so that the gateway needs no Prisma. */
export interface StorageDriver {
  Database: Type<DatabaseClient>;
  /** Its second parameter is the result of `openDatabase`, whose type this package cannot name. */
  ChangeLog: new (
    feed: ChangeFeedName,
    database: never,
    commitQueue: FairQueue,
    publishChange: (change: Change) => void,
  ) => ChangeReader;
  openDatabase(
    location: { url: string } | { directory: string },
    migrations: string,
    release: string,
  ): Promise<DatabaseClient>;
  mapDatabaseError(this: void, error: unknown): unknown;
}

/** The database of a process, which all of its services share. */
export class SharedStorage implements AsyncDisposable {
  private constructor(
    private readonly driver: StorageDriver,
    private readonly database: DatabaseClient,
  ) {}

  /** Opens the embedded database in `dataDirectory`, or without one the database at DATABASE_URL. */
  static async open(driver: StorageDriver, dataDirectory: DataDirectory | undefined): Promise<SharedStorage> {
    const location = dataDirectory
      ? { directory: dataDirectory.databasePath }
      : { url: process.env.DATABASE_URL ?? '' };
    return new SharedStorage(driver, await driver.openDatabase(location, MIGRATIONS, VERSION));
  }

  /** Provides the database, the change log of `feed`, and the operation with which subscribers read that log. */
  createServiceStorage(feed: ChangeFeedName, { bus, feeds }: Runtime): ServiceStorage {
    const { Database, ChangeLog, mapDatabaseError } = this.driver;
    const changeLog = new ChangeLog(feed, this.database as never, new FairQueue(), (change) => {
      feeds.get(feed).accept(change);
      bus.publish(createChangeTopic(feed), change);
    });

    @Controller()
    class ChangesController {
      @Handles(ChangeOperations[feed])
      listChanges(
        _sender: unknown,
        { after }: RequestOf<ListChangesOperation>,
      ): Promise<ResponseOf<ListChangesOperation>> {
        return changeLog.listChangesSince(after);
      }
    }

    return {
      providers: [
        { provide: Database, useValue: this.database },
        { provide: ChangeLog, useValue: changeLog },
      ],
      controllers: [ChangesController],
      mapError: mapDatabaseError,
    };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.database.$disconnect();
  }
}
