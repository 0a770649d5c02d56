import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf } from '@toolgate/contracts';
import type { CallOperations, ToolResult, UpstreamReply, UpstreamRequest } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';
import { RateLimitService, type Caller } from '@toolgate/service-runtime';
import { decideToolOnAllowedServer, assertAllowed, type Requester } from '@toolgate/policy';
import { startUpstreamSpan } from '@toolgate/telemetry';
import { AccessMonitor } from '../access/access.monitor.ts';
import { ServerAccessService } from '../access/server-access.service.ts';
import { ArgumentValidator, matchesTool } from '../validation/argument.validator.ts';
import { CallRecorder, type CallTarget } from '../call-log/call.recorder.ts';
import { ToolRouter, type RoutedTool } from '../routing/tool.router.ts';
import { UpstreamDispatcher } from '../upstreams/upstream.dispatcher.ts';
import { createConfirmationRequest, enforceConfirmation } from './confirmation.ts';
import { buildMirroredHeaders } from './mirrored-headers.ts';
import { RequestStateCodec, createUpstreamRequest } from './request-state.codec.ts';

type ToolCallRequest = RequestOf<typeof CallOperations.call>;

/**
 * Routes, authorizes, rate-limits, validates, confirms, sends and records a tool call. Every round of a call runs all
 * steps.
 */
@Injectable()
export class ToolCallsService {
  constructor(
    private readonly router: ToolRouter,
    private readonly limiter: RateLimitService,
    private readonly argumentValidator: ArgumentValidator,
    private readonly stateCodec: RequestStateCodec,
    private readonly dispatcher: UpstreamDispatcher,
    private readonly callLog: CallRecorder,
    private readonly monitor: AccessMonitor,
    private readonly access: ServerAccessService,
  ) {}

  call(caller: Caller, call: ToolCallRequest): Promise<ToolResult> {
    const callTarget: CallTarget = { tool: call.name, arguments: call.arguments, serverId: null, label: undefined };
    return this.callLog.record(caller, callTarget, async () => {
      const { revision } = this.monitor;
      const target = this.router.peek(caller, call) ?? (await this.router.resolve(caller, call));
      const { server, route } = target;
      callTarget.tool = route.name;
      callTarget.serverId = server.id;
      callTarget.label = server.name;
      assertAllowed(decideToolOnAllowedServer(caller.principal, server, route.attributes));
      if (call.byModel && route.attributes.appOnly) {
        throw new ToolgateError('tool_denied', `Tool ${route.name} can be called only by its server's MCP App.`);
      }
      // `abandon` only cancels a call, so it is exempt from rate limits.
      if (call.abandon) return await this.execute(caller, target, call);
      const authorize = (requester: Requester): Promise<void> =>
        this.access.authorizeRunning(requester, server, route.attributes);
      return await this.monitor.run(caller, { authorize, revision }, () =>
        this.limiter.run(caller, server, () => this.execute(caller, target, call)),
      );
    });
  }

  private async execute(caller: Caller, target: RoutedTool, call: ToolCallRequest): Promise<ToolResult> {
    const { server, route } = target;
    const toolArguments = await this.argumentValidator.validate(caller, target, call.arguments);
    const request = createUpstreamRequest(caller, call, 'tools/call', {
      name: route.attributes.name,
      arguments: toolArguments,
    });
    request.tool = route.attributes;
    request.binding = route.binding;
    request.paramHeaders = buildMirroredHeaders(
      route.definition.inputSchema,
      toolArguments,
      call.mirroredHeaders ? (call.headers ?? {}) : undefined,
    );

    const needsConfirmation = matchesTool(server.confirm_tools, target);
    const round =
      call.requestState === undefined ? undefined : this.stateCodec.decodeState(server, request, call.requestState);
    if (needsConfirmation && !round) {
      const inputRequest = createConfirmationRequest(route.name, toolArguments, call.capabilities);
      return this.stateCodec.encodeState(server, request, inputRequest, { awaitsConfirmation: true });
    }
    if (round?.awaitsConfirmation) {
      enforceConfirmation(route.name, call.inputResponses);
      request.inputResponses = undefined;
    }
    request.resume = round?.resume;

    const { result, resume } = await this.send(caller, target, request);
    // A confirmed call needs a `requestState` even if the upstream sent none, or its next round would be confirmed
    // again.
    const carriesState = resume !== undefined || (needsConfirmation && result.resultType === 'input_required');
    return carriesState ? this.stateCodec.encodeState(server, request, result, { resume }) : result;
  }

  private send(caller: Caller, { server, route }: RoutedTool, request: UpstreamRequest): Promise<UpstreamReply> {
    const span = startUpstreamSpan(caller, server.name, route.name);
    if (!span) return this.dispatcher.send(server, request, caller);
    const meta = { ...(request.params._meta as JsonObject | undefined), traceparent: span.traceparent };
    const pendingReply = this.dispatcher.send(
      server,
      { ...request, params: { ...request.params, _meta: meta } },
      caller,
    );
    pendingReply.then(
      ({ result }) => span.end(result.isError === true ? 'tool_error' : undefined),
      (error: unknown) => span.end(ToolgateError.from(error).code),
    );
    return pendingReply;
  }
}
