import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { Authenticator } from '../authentication/authenticator.ts';
import type { Caller } from '../caller.ts';
import type { BusMessage } from './bus-message.ts';

/** The global guard of a service. Every request needs a valid key unless its operation has `access: 'service'`. */
export class BusAccessGuard implements CanActivate {
  constructor(private readonly authenticator: Authenticator) {}

  canActivate(context: ExecutionContext): boolean | Promise<boolean> {
    const message = context.getArgByIndex<Partial<BusMessage>>(0);
    if (!message.operation) throw new ToolgateError('forbidden', 'The handler does not declare an operation.');
    // `Responder` serves such operations on private subjects only.
    return message.operation.access === 'service' || this.authenticate(message as BusMessage);
  }

  private async authenticate({ operation, request }: BusMessage): Promise<boolean> {
    const principal = await this.authenticator.authenticate(request, operation.access);
    (request as Caller).principal = principal;
    request.assignOwner(principal.rootId);
    return true;
  }
}
