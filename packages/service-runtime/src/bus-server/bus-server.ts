import { Server, type CustomTransportStrategy, type MessageHandler } from '@nestjs/microservices';
import { ToolgateError, type ErrorCode, type Operation } from '@toolgate/contracts';
import { Responder, type IncomingRequest } from '@toolgate/messaging';
import { createOperationObserver, startSpan } from '@toolgate/telemetry';
import { isObservable, lastValueFrom } from 'rxjs';
import type { Runtime } from '../runtime.ts';
import type { BusMessage } from './bus-message.ts';

/** The Nest transport of every service, in both modes. It records a span and metrics for each request. */
export class BusServer extends Server implements CustomTransportStrategy {
  private readonly responder: Responder;

  constructor(private readonly runtime: Runtime) {
    super();
    const { transport, bus, settings } = runtime;
    this.responder = new Responder(transport, bus, () => settings.current.toolgate.limits.requests_in_flight);
  }

  /** A handler that is not declared with `@Handles` has no operation, and so no subject. */
  listen(onListening: (error?: Error) => void): void {
    for (const [pattern, handler] of this.getHandlers()) {
      const operation: Operation | undefined = handler.extras?.operation;
      if (!operation) return onListening(new Error(`The handler of ${pattern} must be declared with @Handles.`));
      this.responder.serve(operation, this.createRequestHandler(operation, handler));
    }
    onListening();
  }

  close(): Promise<void> {
    return this.responder.close();
  }

  /** Required by Nest's `Server`. This transport emits no status events. */
  on(): void {}

  unwrap<Native>(): Native {
    return this.runtime.transport as Native;
  }

  private createRequestHandler(
    operation: Operation,
    handler: MessageHandler<BusMessage>,
  ): (request: IncomingRequest, data: unknown) => Promise<unknown> {
    const { logger } = this.runtime;
    const operationName = `${operation.service}.${operation.name}`;
    const observeRequest = createOperationObserver(operationName);
    const hasCaller = operation.access !== 'service';

    return async (request, data) => {
      const startTime = performance.now();
      const { requestId, traceparent } = request;
      // Services poll each other every second, so a service request is traced only as part of an existing trace.
      const span =
        hasCaller || traceparent
          ? startSpan(operationName, traceparent, { 'toolgate.request_id': requestId })
          : undefined;
      if (span) request.traceparent = span.traceparent;
      let errorCode: ErrorCode | undefined;
      try {
        const response: unknown = await handler({ operation, operationName, request, data }, request);
        // The exception filter returns its error as an observable.
        const result: unknown = isObservable(response) ? await lastValueFrom(response) : response;
        if (hasCaller) logger.debug({ operation: operationName, requestId }, 'Handled a request');
        return result;
      } catch (error) {
        errorCode = ToolgateError.from(error).code;
        throw error;
      } finally {
        observeRequest(performance.now() - startTime, errorCode);
        span?.end(errorCode);
      }
    };
  }
}
