import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry, type LabelValues } from '@prometheus-io/client';

const LATENCY_BUCKETS_SECONDS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60];

const registry = new Registry();
let isScraped = false;

export const METRICS_CONTENT_TYPE: string = registry.contentType;

export function createCounter<Label extends string>(name: string, help: string, labelNames: Label[]): Counter<Label> {
  return new Counter({ name, help, labelNames, registers: [registry] });
}

export function createLatencyHistogram<Label extends string>(
  name: string,
  help: string,
  labelNames: Label[],
): Histogram<Label> {
  return new Histogram({ name, help, labelNames, buckets: LATENCY_BUCKETS_SECONDS, registers: [registry] });
}

/** Registers a gauge whose series are replaced by the result of `read` at each scrape. */
export function registerGauge<Label extends string>(
  name: string,
  help: string,
  labelNames: Label[],
  read: () => [labels: LabelValues<Label>, value: number][],
): void {
  const metric: Gauge<Label> = new Gauge({
    name,
    help,
    labelNames,
    registers: [registry],
    collect() {
      metric.reset();
      for (const [labels, value] of read()) metric.set(labels, value);
    },
  });
}

/** The metrics of this process, in the Prometheus text format. */
export function renderMetrics(): Promise<string> {
  // The default metrics need a timer and a GC observer, so they are enabled at the first scrape.
  if (!isScraped) collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 20 });
  isScraped = true;
  return registry.metrics();
}
