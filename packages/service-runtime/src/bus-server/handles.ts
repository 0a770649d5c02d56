import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type { IncomingRequest } from '@toolgate/messaging';
import { getPrivateSubject, type Operation, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import type { Caller } from '../caller.ts';
import { RequestValidationPipe } from './request-validation.pipe.ts';

type Handler<Op extends Operation> = (
  caller: Op['access'] extends 'service' ? IncomingRequest : Caller,
  request: RequestOf<Op>,
) => ResponseOf<Op> | Promise<ResponseOf<Op>>;

type HandlerDecorator<Op extends Operation> = <Method extends Handler<Op>>(
  target: object,
  key: string,
  descriptor: TypedPropertyDescriptor<Method>,
) => void;

/** Makes a controller method the handler of an operation, and type-checks its signature against the operation's schemas. */
export function Handles<Op extends Operation>(operation: Op): HandlerDecorator<Op> {
  return (target, key, descriptor) => {
    Ctx()(target, key, 0);
    Payload(RequestValidationPipe)(target, key, 1);
    MessagePattern(getPrivateSubject(operation), { operation })(target, key, descriptor);
  };
}
