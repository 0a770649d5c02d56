import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { ToolgateError, type Credentials } from '@toolgate/contracts';
import { SKILL_SCHEME, SkillResourceOperations } from '@toolgate/contracts/registry';
import type { JsonObject } from '@toolgate/json';

/** Implements the methods of the MCP skills extension. */
@Injectable()
export class McpSkillsService {
  constructor(private readonly bus: Bus) {}

  list(caller: Credentials, { cursor }: { cursor?: string }): Promise<JsonObject> {
    return this.bus.request(SkillResourceOperations.list, { cursor }, { caller });
  }

  get(caller: Credentials, { uri }: { uri: string }): Promise<JsonObject> {
    return this.bus.request(SkillResourceOperations.get, { uri }, { caller });
  }

  readDirectory(caller: Credentials, { uri }: { uri: string; cursor?: string }): Promise<JsonObject> {
    return this.bus.request(SkillResourceOperations.readDirectory, { uri }, { caller });
  }

  /** Returns undefined if none of the caller's skills has `uri`, so that the request can be relayed to an upstream. */
  async read(caller: Credentials, { uri }: { uri: string }): Promise<JsonObject | undefined> {
    if (!uri.startsWith(SKILL_SCHEME)) return undefined;
    try {
      return await this.bus.request(SkillResourceOperations.read, { uri }, { caller });
    } catch (error) {
      if (ToolgateError.from(error).code === 'not_found') return undefined;
      throw error;
    }
  }
}
