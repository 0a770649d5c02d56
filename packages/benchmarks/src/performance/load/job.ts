/**
 * One kind of request. In any of its strings, `{n}` becomes a number that never repeats, `{query}` a query that never
 * repeats, `{third}` 0, 1 and 2 in turn, and `{key}` each of `keys` in turn.
 */
export interface Request {
  /** `http://...`, or `nats://host:port/<subject>`. */
  url: string;
  method?: 'GET' | 'POST';
  headers?: Record<string, string>;
  body?: string;
  keys?: string[];
  /** Taken in turn for `{query}`, in place of made-up ones. */
  queries?: string[];
  /** A reply is right when it succeeds, holds this text and is no tool error. */
  expect: string;
  /** Replies that hold this text are counted, such as the searches that found something. */
  count?: string;
}

export interface LoadProfile {
  connections: number;
  /** Each run ends after this long, or after `requests` if that comes first. */
  seconds: number;
  requests?: number;
  /** Sends at this rate whatever the replies do, and times each request from when it was due. */
  perSecond?: number;
}

export interface Job extends Request, LoadProfile {}

export interface JobResult {
  requests: number;
  wrong: number;
  firstWrong?: string;
  counted: number;
  perSecond: number;
  p50Ms: number;
  p99Ms: number;
}
