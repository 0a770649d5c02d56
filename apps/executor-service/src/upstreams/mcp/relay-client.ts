import {
  Client,
  type BaseContext,
  type ClientContext,
  type ClientOptions,
  type Implementation,
  type JSONRPCNotification,
  type RequestId,
  type StandardSchemaV1,
} from '@modelcontextprotocol/client';
import type { JsonObject } from '@toolgate/json';
import type { MessageOrigin } from './transports/upstream-transport.ts';

const RELAYED_METHODS = [
  'tools/list',
  'tools/call',
  'prompts/list',
  'prompts/get',
  'resources/list',
  'resources/templates/list',
  'resources/read',
  'completion/complete',
];

/** The SDK's result schemas would drop unknown fields, and reject a whole list for one invalid item. */
export const PASS_THROUGH_SCHEMA: StandardSchemaV1<JsonObject> = {
  '~standard': { version: 1, vendor: 'toolgate', validate: (value) => ({ value: value as JsonObject }) },
};

export type RelayContext = ClientContext & MessageOrigin;

/** An SDK client that returns results unmodified, and reports the related request id of each incoming message. */
export class RelayClient extends Client {
  onNotification: ((notification: JSONRPCNotification, relatedRequestId: RequestId | undefined) => void) | undefined;

  constructor(info: Implementation, options: ClientOptions) {
    super(info, options);
    for (const method of RELAYED_METHODS) {
      this.acceptResultType(method, 'complete');
      this.acceptResultType(method, 'input_required');
    }
  }

  protected override buildContext(context: BaseContext, origin?: MessageOrigin): RelayContext {
    return { ...super.buildContext(context, origin), relatedRequestId: origin?.relatedRequestId };
  }

  protected override _onnotification(notification: JSONRPCNotification, origin?: MessageOrigin): void {
    this.onNotification?.(notification, origin?.relatedRequestId);
    super._onnotification(notification, origin);
  }
}
