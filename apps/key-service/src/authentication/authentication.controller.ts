import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { AuthOperations } from '@toolgate/contracts/keys';
import { Handles } from '@toolgate/service-runtime';
import { AuthenticationService } from './authentication.service.ts';

type Operations = typeof AuthOperations;

@Controller()
export class AuthenticationController {
  constructor(private readonly auth: AuthenticationService) {}

  @Handles(AuthOperations.verify)
  verify(_: unknown, { key }: RequestOf<Operations['verify']>): Promise<ResponseOf<Operations['verify']>> {
    return this.auth.verify(key);
  }

  @Handles(AuthOperations.principal)
  getPrincipal(
    _: unknown,
    { keyId }: RequestOf<Operations['principal']>,
  ): Promise<ResponseOf<Operations['principal']>> {
    return this.auth.getPrincipalForInspection(keyId);
  }
}
