import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import type { ServerPolicyAttributes } from '@toolgate/contracts/catalog';
import type { KeyFields, Principal } from '@toolgate/contracts/keys';
import { isProxyAdmin } from '@toolgate/policy';
import type { z } from 'zod';
import { classifyExtraFields, type ExtraFields } from '../access-settings/extra-fields.ts';
import { RegistryLookupService } from '../access-settings/registry-lookup.service.ts';
import { ServerLookupService } from '../access-settings/server-lookup.service.ts';

/** A request with the data fetched for it over the bus, which must not be used inside a transaction. */
export interface PreparedKeyRequest<Fields extends KeyFields = KeyFields> {
  principal: Principal;
  fields: Fields;
  servers: ServerPolicyAttributes[];
  extraFields: ExtraFields;
}

/** Validates a key request's extra fields and fetches the servers that it needs, before its transaction starts. */
@Injectable()
export class KeyRequestService {
  constructor(
    private readonly serverLookup: ServerLookupService,
    private readonly registry: RegistryLookupService,
    private readonly settings: Settings,
  ) {}

  async prepare<Fields extends KeyFields>(
    principal: Principal,
    fields: Fields,
    schema: z.ZodObject,
  ): Promise<PreparedKeyRequest<Fields>> {
    const extraFields = classifyExtraFields(fields, schema);
    extraFields.warnings.push(...(await this.registry.listUnknownNameWarnings(principal, fields)));
    const defaults = this.settings.current.litellm_settings.default_key_generate_params;
    const servers = await (isProxyAdmin({ principal })
      ? this.serverLookup.listServersIfReferenced(fields, defaults)
      : this.serverLookup.listServers());
    return { principal, fields, servers, extraFields };
  }
}
