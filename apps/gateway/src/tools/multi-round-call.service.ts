import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError, type InputOf } from '@toolgate/contracts';
import type { CallOperations, McpNotification } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';
import type { ToolRequestContext } from './tool-request-context.ts';

type UpstreamOperation = typeof CallOperations.call | typeof CallOperations.relay;

/**
 * The delay before retrying an `input_required` result that has no `inputRequests`, which means that the upstream
 * expects polling.
 */
const POLL_INTERVAL_MS = 250;

/** A request from an upstream to the client during a call, such as `elicitation/create`. */
export interface InputRequest {
  method: string;
  params?: JsonObject;
}

type InputProvider = (inputRequest: InputRequest) => Promise<unknown>;

/** The metadata, cancellation signal and callbacks of one upstream request. */
export interface CallOptions {
  fields?: Omit<InputOf<typeof CallOperations.relay>, 'method' | 'params' | 'scope' | 'headers'>;
  signal?: AbortSignal;
  onEvent?: (notification: McpNotification) => void;
  /**
   * A function that resolves input requests, or `by-retry` if the client receives them and retries its request with the
   * responses.
   */
  inputProvider?: 'by-retry' | InputProvider;
}

export function createInputUnsupportedError({ method }: InputRequest): ToolgateError {
  const message = `The server must ask something (${method}), and this client cannot answer. Use an MCP client that can.`;
  return new ToolgateError('capability_missing', message);
}

function isRateLimited(error: unknown): error is ToolgateError {
  return error instanceof ToolgateError && error.code === 'rate_limited';
}

@Injectable()
export class MultiRoundCallService {
  constructor(
    private readonly bus: Bus,
    private readonly settings: Settings,
  ) {}

  /** Sends `request` to the executor, and resends it with input responses while the result is `input_required`. */
  async execute<Op extends UpstreamOperation>(
    operation: Op,
    { caller, scope, headers }: ToolRequestContext,
    request: InputOf<Op>,
    { fields, signal, onEvent, inputProvider }: CallOptions,
  ): Promise<JsonObject> {
    const firstRequest: InputOf<UpstreamOperation> = { ...request, scope, headers, ...fields };
    const send = (next: InputOf<UpstreamOperation>): Promise<JsonObject> =>
      this.bus.request<UpstreamOperation>(operation, next, { caller, signal, onEvent });
    let result = await send(firstRequest);
    for (let round = 1; result.resultType === 'input_required' && inputProvider !== 'by-retry'; round++) {
      const resumed = { ...firstRequest, requestState: result.requestState as string | undefined };
      let isRoundSent = false;
      try {
        const next = { ...resumed, inputResponses: await this.collectInputResponses(result, round, inputProvider) };
        signal?.throwIfAborted();
        isRoundSent = true;
        result = await this.retryWhileRateLimited(() => send(next), signal);
      } catch (error) {
        if (!isRoundSent || isRateLimited(error) || signal?.aborted) this.abandon(operation, resumed, caller);
        throw signal?.aborted ? new ToolgateError('cancelled', 'The request was cancelled.') : error;
      }
    }
    return result;
  }

  /**
   * The tool has already started, so a rate limit delays the next round. An error would make the client run the tool
   * again.
   */
  private async retryWhileRateLimited(
    send: () => Promise<JsonObject>,
    signal: AbortSignal | undefined,
  ): Promise<JsonObject> {
    const deadline = performance.now() + this.settings.current.toolgate.mcp.question_timeout * 1_000;
    for (;;) {
      try {
        return await send();
      } catch (error) {
        if (!isRateLimited(error) || performance.now() > deadline) throw error;
        await delay((error.detail.retryAfterSeconds ?? 1) * 1_000, undefined, { signal });
      }
    }
  }

  private async collectInputResponses(
    { inputRequests }: JsonObject,
    round: number,
    inputProvider: InputProvider | undefined,
  ): Promise<JsonObject | undefined> {
    const limit = this.settings.current.toolgate.mcp.question_rounds;
    if (round > limit) {
      const message = `The server still required input after ${limit} rounds (toolgate.mcp.question_rounds).`;
      throw new ToolgateError('upstream_error', message);
    }
    const inputResponses: [string, unknown][] = [];
    for (const [key, inputRequest] of Object.entries((inputRequests ?? {}) as Record<string, InputRequest>)) {
      if (!inputProvider) throw createInputUnsupportedError(inputRequest);
      inputResponses.push([key, await inputProvider(inputRequest)]);
    }
    return inputResponses.length > 0 ? Object.fromEntries(inputResponses) : delay(POLL_INTERVAL_MS, undefined);
  }

  /**
   * Cancels a legacy upstream's suspended call. If this request fails, the call still ends after `question_timeout`.
   */
  private abandon(
    operation: UpstreamOperation,
    request: InputOf<UpstreamOperation>,
    caller: ToolRequestContext['caller'],
  ): void {
    if (request.requestState === undefined) return;
    this.bus.request(operation, { ...request, abandon: true }, { caller }).catch(() => undefined);
  }
}
