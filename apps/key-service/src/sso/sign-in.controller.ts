import { Controller } from '@nestjs/common';
import type { RequestOf } from '@toolgate/contracts';
import { SsoOperations, type FlowCallback, type FlowStart, type SignIn } from '@toolgate/contracts/keys';
import { Handles } from '@toolgate/service-runtime';
import { SignInService } from './sign-in.service.ts';

@Controller()
export class SignInController {
  constructor(private readonly signIn: SignInService) {}

  @Handles(SsoOperations.start)
  start(): Promise<FlowStart> {
    return this.signIn.start();
  }

  @Handles(SsoOperations.finish)
  finish(_: unknown, callback: FlowCallback): Promise<SignIn> {
    return this.signIn.finish(callback);
  }

  @Handles(SsoOperations.renew)
  renew(_: unknown, { renewal }: RequestOf<typeof SsoOperations.renew>): Promise<SignIn> {
    return this.signIn.renew(renewal);
  }
}
