import { Injectable, type PipeTransform } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { assertArgumentsNotMisplaced, BUS_CLIENT, parseRequest } from '@toolgate/contracts';
import { CallOperations } from '@toolgate/contracts/executor';
import { Bus } from '@toolgate/messaging';
import type { Caller } from '../caller.ts';
import { assertBusRequestAllowed, MCP_OPERATION_NAMES } from '../mcp-restrictions.ts';
import { parseWithinRateLimits, scheduleParse } from '../parse-scheduler.ts';
import type { BusMessage } from './bus-message.ts';

const CALL_FIELDS = Object.keys(CallOperations.call.request.shape);

/** Parses and validates a request. Nest runs pipes after guards, so a large packet is parsed only for a valid key. */
@Injectable()
export class RequestValidationPipe implements PipeTransform<BusMessage> {
  constructor(
    private readonly bus: Bus,
    private readonly settings: Settings,
  ) {}

  transform(message: BusMessage): unknown {
    const { parseData, principal } = message.request as Caller;
    if (!parseData) return this.validate(message, message.data);
    return parseWithinRateLimits(this.bus, principal, () => scheduleParse(principal.rootId, parseData)).then((data) =>
      this.validate(message, data),
    );
  }

  private validate({ operation, operationName, request }: BusMessage, data: unknown): unknown {
    const input = parseRequest(operation.request, data, operation.access === 'service');
    if (request.client.address === BUS_CLIENT.address && MCP_OPERATION_NAMES.has(operationName))
      assertBusRequestAllowed(this.settings.current.general_settings, request as Caller, input);
    if (request.client === BUS_CLIENT && operation === CallOperations.call)
      assertArgumentsNotMisplaced(data as Record<string, unknown>, CALL_FIELDS);
    return input;
  }
}
