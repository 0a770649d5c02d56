export { createLogger, Logger } from './logger.ts';
export {
  countSearchConversion,
  countSearch,
  observeHttpRequest,
  observeToolCall,
  createOperationObserver,
  watchCriticalServers,
  watchIndex,
  watchServers,
} from './metrics.ts';
export { METRICS_CONTENT_TYPE, renderMetrics } from './registry.ts';
export { isTracing, startSpan, startTracing, startUpstreamSpan } from './tracing.ts';
