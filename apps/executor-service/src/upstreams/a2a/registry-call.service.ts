import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError, type RequestOf } from '@toolgate/contracts';
import type { CallOperations, ToolResult } from '@toolgate/contracts/executor';
import { AGENT_TOOL, SKILL_TOOL, SkillResourceOperations, type AgentRoute } from '@toolgate/contracts/registry';
import type { JsonObject } from '@toolgate/json';
import type { Caller } from '@toolgate/service-runtime';
import { ExponentialBackoff, noJitterGenerator } from 'cockatiel';
import { z } from 'zod';
import { parseA2aRequest } from './a2a-request.ts';
import { getPayloadIds, isTaskRunning, parsePayload, type A2aPayload } from './a2a-payload.ts';
import { toAgentToolResult } from './agent-result.ts';
import { AgentRelayService } from './agent-relay.service.ts';

type Call = RequestOf<typeof CallOperations.call>;

const POLL_BACKOFF = new ExponentialBackoff({ initialDelay: 100, maxDelay: 2_000, generator: noJitterGenerator });

export function isRegistryName(name: string): boolean {
  return name.startsWith(AGENT_TOOL.prefix) || name.startsWith(SKILL_TOOL.prefix);
}

function parseArguments<Schema extends z.ZodType>(
  tool: { args: Schema; inputSchema: JsonObject },
  call: Call,
): z.output<Schema> {
  const parsed = tool.args.safeParse(call.arguments ?? {});
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.map(({ path, message }) => `${z.core.toDotPath(path) || 'arguments'}: ${message}`);
  throw new ToolgateError(
    'invalid_arguments',
    `${issues.join('; ')}. ${call.name} takes ${JSON.stringify(tool.inputSchema)}`,
  );
}

/** Handles `mcp_tool_call` for agents and skills. */
@Injectable()
export class RegistryCallService {
  constructor(
    private readonly relay: AgentRelayService,
    private readonly bus: Bus,
    private readonly settings: Settings,
  ) {}

  async call(caller: Caller, call: Call): Promise<ToolResult> {
    if (call.name.startsWith(AGENT_TOOL.prefix)) {
      const route = await this.relay.resolveRoute(caller, call.name.slice(AGENT_TOOL.prefix.length));
      return toAgentToolResult(
        await this.relay.runMonitored(caller, route, false, () => this.callAgent(caller, route, call)),
      );
    }
    const name = call.name.slice(SKILL_TOOL.prefix.length);
    return this.bus.request(SkillResourceOperations.load, { name, ...parseArguments(SKILL_TOOL, call) }, { caller });
  }

  private async callAgent(caller: Caller, route: AgentRoute, call: Call): Promise<A2aPayload> {
    const { message: text, context_id: contextId, task_id: taskId } = parseArguments(AGENT_TOOL, call);
    const send = async (method: string, params: JsonObject): Promise<A2aPayload> =>
      parsePayload(await this.relay.send(caller, route, parseA2aRequest(method, params), call.headers));

    const { timeout } = this.settings.current.toolgate.agents;
    const deadline = performance.now() + timeout * 1_000;
    let response = await send('SendMessage', { message: { role: 'ROLE_USER', parts: [{ text }], contextId, taskId } });
    // An agent may respond to a blocking request before its task is complete, so the task is polled.
    for (let backoff = POLL_BACKOFF.next(); isTaskRunning(response.body.status); backoff = backoff.next(undefined)) {
      if (performance.now() > deadline) {
        throw new ToolgateError(
          'timeout',
          `Agent '${route.name}' was still working after ${timeout} s (toolgate.agents.timeout).`,
        );
      }
      await sleep(backoff.duration);
      response = await send('GetTask', { id: getPayloadIds(response).taskId });
    }
    return response;
  }
}
