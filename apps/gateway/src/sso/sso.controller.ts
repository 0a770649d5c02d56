import { Body, Controller, Get, Header, HttpCode, Post, Req } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { SsoOperations, type FlowCallback, type FlowStart, type SignIn } from '@toolgate/contracts/keys';
import type { FastifyRequest } from 'fastify';
import { METADATA_PATH, createResourceMetadata } from '../http/oauth-resource-metadata.ts';
import { Access } from '../http/route-access.ts';

/** The public routes of the sign-in flow. key-service validates the request bodies. */
@Controller()
export class SsoController {
  constructor(
    private readonly bus: Bus,
    private readonly settings: Settings,
  ) {}

  @Get([METADATA_PATH, `${METADATA_PATH}/*`])
  @Access('public')
  getMetadata(@Req() { url }: FastifyRequest): object {
    const metadata = createResourceMetadata(this.settings.current.toolgate, url.slice(METADATA_PATH.length));
    if (metadata) return metadata;
    throw new ToolgateError('not_found', 'This gateway takes keys only. Send `Authorization: Bearer <key>`.');
  }

  @Get('sso')
  @Access('public')
  getSignInOptions(): { console_url: string | null } {
    const { sso, public_url } = this.settings.current.toolgate;
    return { console_url: sso?.client_id ? `${public_url}/ui/` : null };
  }

  @Post('sso/start')
  @HttpCode(200)
  @Access('public')
  startSignIn(): Promise<FlowStart> {
    return this.bus.request(SsoOperations.start, {});
  }

  @Post('sso/finish')
  @HttpCode(200)
  @Header('cache-control', 'no-store')
  @Access('public')
  finishSignIn(@Body() callback: FlowCallback): Promise<SignIn> {
    return this.bus.request(SsoOperations.finish, callback);
  }

  @Post('sso/renew')
  @HttpCode(200)
  @Header('cache-control', 'no-store')
  @Access('public')
  renewSignIn(@Body() body: { renewal: string }): Promise<SignIn> {
    return this.bus.request(SsoOperations.renew, body);
  }
}
