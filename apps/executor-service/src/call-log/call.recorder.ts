import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { BatchQueue, type Caller } from '@toolgate/service-runtime';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { toStorableText, ToolgateError, type ErrorCode, type RequestOf } from '@toolgate/contracts';
import { UsageOperations } from '@toolgate/contracts/catalog';
import { CallLogOperations, MAX_RECORDED_PAYLOAD, type CallRecord } from '@toolgate/contracts/keys';
import { isJsonObject } from '@toolgate/json';
import { getLearningScope } from '@toolgate/policy';
import { Logger, observeToolCall } from '@toolgate/telemetry';

const MAX_RECORDED_NAME_LENGTH = 256;
/** Keeps a batch without payloads under the 1 MiB that NATS allows by default. */
const RECORDS_PER_BATCH = 1_000;

const OUTCOMES: Partial<Record<ErrorCode, CallRecord['outcome']>> = {
  invalid_request: 'invalid',
  invalid_field: 'invalid',
  invalid_arguments: 'invalid',
  tool_not_found: 'invalid',
  not_found: 'invalid',
  capability_missing: 'invalid',
  forbidden: 'denied',
  address_denied: 'denied',
  server_denied: 'denied',
  tool_denied: 'denied',
  account_not_connected: 'denied',
  rate_limited: 'denied',
  cancelled: 'cancelled',
};

/** The target of a call. The operation updates it once the tool name is resolved. */
export interface CallTarget {
  tool: string;
  arguments?: unknown;
  serverId: string | null;
  /** The metric label. It must never be caller input, which would make cardinality unbounded. */
  label: string | undefined;
}

type CallOutcome = Pick<CallRecord, 'outcome' | 'code'> & { result?: unknown };

function getOutcome(result: unknown): CallOutcome {
  if (!isJsonObject(result)) return { outcome: 'ok', code: null, result };
  const code = result.resultType === 'input_required' ? result.resultType : null;
  return { outcome: result.isError === true ? 'tool_error' : 'ok', code, result };
}

function serializePayload(value: unknown): string | undefined {
  return value === undefined ? undefined : toStorableText(JSON.stringify(value), MAX_RECORDED_PAYLOAD);
}

/** Records each call asynchronously, for the audit log and the catalog's usage counts. */
@Injectable()
export class CallRecorder implements OnModuleDestroy {
  // The queues are separate, so that an outage of one service does not delay writes to the other.
  private readonly auditQueue: BatchQueue<CallRecord>;
  private readonly usageQueue: BatchQueue<RequestOf<typeof UsageOperations.record>['calls'][number]>;

  constructor(
    private readonly settings: Settings,
    bus: Bus,
    logger: Logger,
  ) {
    const options = { logger, maxBatch: RECORDS_PER_BATCH };
    this.auditQueue = new BatchQueue({
      ...options,
      name: 'call records',
      write: (calls) => bus.request(CallLogOperations.record, { calls }),
    });
    this.usageQueue = new BatchQueue({
      ...options,
      name: 'usage records',
      write: (calls) => bus.request(UsageOperations.record, { calls }),
    });
  }

  async record<Result>(caller: Caller, target: CallTarget, operation: () => Promise<Result>): Promise<Result> {
    const startedAt = performance.now();
    try {
      const result = await operation();
      this.enqueueRecord(caller, target, startedAt, getOutcome(result));
      return result;
    } catch (error) {
      const { code } = ToolgateError.from(error);
      this.enqueueRecord(caller, target, startedAt, { outcome: OUTCOMES[code] ?? 'failed', code });
      throw error;
    }
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all([this.auditQueue.close(), this.usageQueue.close()]);
  }

  private enqueueRecord(
    { principal, client, requestId }: Caller,
    target: CallTarget,
    startedAt: number,
    { outcome, code, result }: CallOutcome,
  ): void {
    const durationMs = Math.round((performance.now() - startedAt) * 1_000) / 1_000;
    const record: CallRecord = {
      id: randomUUID(),
      at: Date.now() - Math.floor(durationMs),
      requestId,
      keyId: principal.id,
      userId: principal.userId,
      teamId: principal.teamId,
      address: client.address,
      serverId: target.serverId,
      tool: target.serverId === null ? toStorableText(target.tool, MAX_RECORDED_NAME_LENGTH) : target.tool,
      outcome,
      code,
      durationMs,
    };
    const recordsPayloads = this.settings.current.toolgate.audit.record_payloads;
    this.auditQueue.push(
      recordsPayloads
        ? { ...record, arguments: serializePayload(target.arguments), result: serializePayload(result) }
        : record,
      principal.rootId,
    );
    this.usageQueue.push({ ...record, rootId: principal.rootId, scope: getLearningScope(principal) }, principal.rootId);
    observeToolCall(target.label, outcome, durationMs);
  }
}
