// The trace context is passed by hand, as `traceparent`, so that an untraced request pays for no async context.
import type { Logger } from './logger.ts';

export type Attributes = Record<string, string | number | undefined>;

export interface Span {
  /** The W3C header that makes this span the parent of the next. */
  readonly traceparent: string;
  /** An `errorType` marks the span as failed. */
  end(errorType?: string, attributes?: Attributes): void;
}

export interface Tracer {
  start(name: string, kind: 'server' | 'client', parent: string | undefined, attributes: Attributes): Span;
  close(): Promise<void>;
}

export interface TracingOptions {
  serviceName: string;
  version: string;
  sampleRatio: number;
  logger: Logger;
}

let tracer: Tracer | undefined;

/** Loads OpenTelemetry only when an endpoint is set. The returned function sends the last spans. */
export async function startTracing(options: TracingOptions): Promise<() => Promise<void>> {
  const { OTEL_EXPORTER_OTLP_ENDPOINT, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, OTEL_SDK_DISABLED } = process.env;
  if ((OTEL_EXPORTER_OTLP_ENDPOINT || OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) && OTEL_SDK_DISABLED !== 'true') {
    tracer = (await import('./otlp-tracer.ts')).createOtlpTracer(options);
  }
  return async () => tracer?.close();
}

export function isTracing(): boolean {
  return tracer !== undefined;
}

/** Starts a server span. Returns undefined when tracing is off. */
export function startSpan(name: string, parent: string | undefined, attributes: Attributes): Span | undefined {
  return tracer?.start(name, 'server', parent, attributes);
}

/** Starts a client span, whose `traceparent` should be sent to the upstream. Returns undefined when tracing is off. */
export function startUpstreamSpan(caller: { traceparent?: string }, server: string, tool: string): Span | undefined {
  return tracer?.start(`tools/call ${tool}`, 'client', caller.traceparent, {
    'mcp.method.name': 'tools/call',
    'gen_ai.tool.name': tool,
    'toolgate.server': server,
  });
}
