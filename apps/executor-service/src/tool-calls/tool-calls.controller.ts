import { Controller } from '@nestjs/common';
import type { RequestOf } from '@toolgate/contracts';
import { CallOperations, type ToolResult } from '@toolgate/contracts/executor';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { RegistryCallRunner } from '../call-log/registry-call.runner.ts';
import { isRegistryName, RegistryCallService } from '../upstreams/a2a/registry-call.service.ts';
import { ToolCallsService } from './tool-calls.service.ts';

@Controller()
export class ToolCallsController {
  constructor(
    private readonly calls: ToolCallsService,
    private readonly registry: RegistryCallService,
    private readonly registryCallRunner: RegistryCallRunner,
  ) {}

  @Handles(CallOperations.call)
  call(caller: Caller, request: RequestOf<typeof CallOperations.call>): Promise<ToolResult> {
    if (!isRegistryName(request.name)) return this.calls.call(caller, request);
    return this.registryCallRunner.run(
      caller,
      request.name,
      () => this.registry.call(caller, request),
      request.arguments,
    );
  }
}
