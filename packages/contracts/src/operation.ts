import type { z } from 'zod';

export const SERVICES = ['keys', 'catalog', 'registry', 'executor'] as const;
export type ServiceName = (typeof SERVICES)[number];

/**
 * Who may call an operation. `service`: only Toolgate's services, with no key. `key`: any valid key, and the handler narrows further.
 * `viewer`: a proxy admin or admin viewer. `admin`: a proxy admin.
 */
export type AccessLevel = 'service' | 'key' | 'viewer' | 'admin';

/** The gateway serves the operation here. Its request is the query, the body and the path parameters, merged. */
export interface HttpRoute {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  /** The status of success; 200 when unset. */
  status?: number;
  /**
   * How LiteLLM wraps errors here. `envelope`, the default: `{error: {message, type, param, code}}`.
   * `detail`: `{detail: {error: <message>}}`. `detail-text`: `{detail: <message>}`. `named`: `{detail: {error: <code>, message}}`.
   */
  errors?: 'envelope' | 'detail' | 'detail-text' | 'named';
  /** The errors of a route that relays another protocol, which keep that protocol's shape. */
  relayedErrors?: z.ZodType;
}

/** One request type that a service handles. Subjects, HTTP routes, clients and references all derive from these. */
export interface Operation<
  Request extends z.ZodType = z.ZodType,
  Response extends z.ZodType = z.ZodType,
  Event extends z.ZodType = z.ZodType,
> {
  service: ServiceName;
  name: string;
  summary: string;
  access: AccessLevel;
  request: Request;
  response: Response;
  /** What the handler may emit before its response. */
  event?: Event;
  http?: HttpRoute[];
  /** The deadline of a request; 30 s when unset. */
  timeoutMs?: number;
}

/** What a sender passes: defaults may be left out. */
export type InputOf<Op extends Operation> = z.input<Op['request']>;
/** What the handler receives. */
export type RequestOf<Op extends Operation> = z.output<Op['request']>;
export type ResponseOf<Op extends Operation> = z.output<Op['response']>;
export type EventOf<Op extends Operation> = z.output<NonNullable<Op['event']>>;

export function defineOperation<
  Request extends z.ZodType,
  Response extends z.ZodType,
  const Access extends AccessLevel,
  Event extends z.ZodType = z.ZodNever,
>(
  definition: Operation<Request, Response, Event> & { access: Access },
): Operation<Request, Response, Event> & { access: Access } {
  return definition;
}

export function getPublicSubject({ service, name }: Operation): string {
  return `toolgate.v1.${service}.${name}`;
}

/** Only Toolgate's services may publish on private subjects, so a packet's client address is trusted only there. */
export function getPrivateSubject({ service, name }: Operation): string {
  return `toolgate.private.v1.${service}.${name}`;
}

/** A private event subject: every subscriber receives each message, and none replies. */
export interface Topic<Message> {
  subject: string;
  schema: z.ZodType<Message>;
}

export function defineTopic<Message>(name: string, schema: z.ZodType<Message>): Topic<Message> {
  return { subject: `toolgate.private.v1.events.${name}`, schema };
}
