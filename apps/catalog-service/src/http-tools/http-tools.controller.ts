import { Controller } from '@nestjs/common';
import type { RequestOf } from '@toolgate/contracts';
import { HttpToolOperations as HttpTools, type HttpToolView } from '@toolgate/contracts/catalog';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { HttpToolsService } from './http-tools.service.ts';

@Controller()
export class HttpToolsController {
  constructor(private readonly tools: HttpToolsService) {}

  @Handles(HttpTools.list)
  list(caller: Caller, { server_id }: RequestOf<typeof HttpTools.list>): Promise<HttpToolView[]> {
    return this.tools.list(caller, server_id);
  }

  @Handles(HttpTools.register)
  register(caller: Caller, request: RequestOf<typeof HttpTools.register>): Promise<HttpToolView> {
    return this.tools.put(caller, request.server_id, request, 'register');
  }

  @Handles(HttpTools.replace)
  replace(caller: Caller, request: RequestOf<typeof HttpTools.replace>): Promise<HttpToolView> {
    return this.tools.put(caller, request.server_id, request, 'replace');
  }

  @Handles(HttpTools.delete)
  async delete(caller: Caller, { server_id, name }: RequestOf<typeof HttpTools.delete>): Promise<null> {
    await this.tools.delete(caller, server_id, name);
    return null;
  }
}
