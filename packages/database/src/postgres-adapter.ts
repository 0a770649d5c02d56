import { PrismaPg } from '@prisma/adapter-pg';
import type { SqlQueryable } from '@prisma/driver-adapter-utils';
import { CONNECTION_FAILURE, createAdapterError } from './errors.ts';

/** pg reports a lost or timed-out connection as a plain `Error`, and a failure on several addresses as an aggregate. */
function rethrowTyped(error: unknown): never {
  const isConnectionError = error instanceof AggregateError || (error instanceof Error && error.constructor === Error);
  throw isConnectionError ? createAdapterError(CONNECTION_FAILURE, error.message) : error;
}

function wrapQueries<Queryable extends SqlQueryable>(queryable: Queryable): Queryable {
  const queryRaw = queryable.queryRaw.bind(queryable);
  const executeRaw = queryable.executeRaw.bind(queryable);
  queryable.queryRaw = (query) => queryRaw(query).catch(rethrowTyped);
  queryable.executeRaw = (query) => executeRaw(query).catch(rethrowTyped);
  return queryable;
}

/** Prisma's adapter for pg, with a SQLSTATE code on every connection error. */
export class PostgresAdapterFactory extends PrismaPg {
  override async connect(): ReturnType<PrismaPg['connect']> {
    const adapter = wrapQueries(await super.connect());
    const startTransaction = adapter.startTransaction.bind(adapter);
    adapter.startTransaction = (isolation) => startTransaction(isolation).then(wrapQueries, rethrowTyped);
    return adapter;
  }
}
