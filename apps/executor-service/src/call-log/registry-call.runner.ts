import { Injectable } from '@nestjs/common';
import { RateLimitService, type Caller } from '@toolgate/service-runtime';
import { CallRecorder } from './call.recorder.ts';

/** Runs a call to an agent or a skill within the key's limits, and records it. */
@Injectable()
export class RegistryCallRunner {
  constructor(
    private readonly callLog: CallRecorder,
    private readonly limiter: RateLimitService,
  ) {}

  run<Result>(
    caller: Caller,
    tool: string,
    operation: () => Promise<Result>,
    toolArguments?: unknown,
  ): Promise<Result> {
    const label = tool.startsWith('agent:') ? '(agent)' : '(skill)';
    return this.callLog.record(caller, { tool, arguments: toolArguments, serverId: null, label }, () =>
      this.limiter.run(caller, undefined, operation),
    );
  }
}
