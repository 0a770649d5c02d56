import type { Operation } from '@toolgate/contracts';
import type { IncomingRequest } from '@toolgate/messaging';

/** The payload that `BusServer` passes to Nest. `RequestValidationPipe` turns it into the handler's input. */
export interface BusMessage {
  operation: Operation;
  /** Such as `executor.tools.call`. */
  operationName: string;
  request: IncomingRequest;
  /** Not validated. For a large packet it is a placeholder, and `request.parseData` returns the data. */
  data: unknown;
}
