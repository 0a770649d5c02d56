import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError, type RequestOf } from '@toolgate/contracts';
import type { IssuedKey, KeyOperations } from '@toolgate/contracts/keys';
import type { Caller } from '@toolgate/service-runtime';
import { ServerLookupService } from '../access-settings/server-lookup.service.ts';
import { AuthenticationService } from '../authentication/authentication.service.ts';
import { createForbiddenError } from '../authorization/management-principal.ts';
import { TransactionManager } from '../storage/transaction.manager.ts';
import { getEarliestExpiry, addDuration } from '../access-settings/expiry.ts';
import { createKeyNotFoundError } from './key-lookup.ts';
import { findRootKey } from '../storage/key.repository.ts';
import { createDefaultKey, toIssuedKeyResponse, createKeyChange, getSecretFields, type Key } from '../storage/key.ts';
import { MASTER_TOKEN, generateSecret } from '../storage/key-secret.ts';
import { parseRegistryName, ToolResolverService } from './tool-resolver.service.ts';

const DEFAULT_DURATION = '1h';
const MAX_NESTING_DEPTH = 5;

function createToolDeniedError(name: string): ToolgateError {
  return createForbiddenError(
    `A child key can have only tools that its parent may call, and '${name}' is not one.`,
    'tools',
  );
}

@Injectable()
export class ChildKeysService {
  constructor(
    private readonly transactions: TransactionManager,
    private readonly auth: AuthenticationService,
    private readonly serverLookup: ServerLookupService,
    private readonly toolResolver: ToolResolverService,
    private readonly settings: Settings,
  ) {}

  async create(caller: Caller, request: RequestOf<typeof KeyOperations.child>): Promise<IssuedKey> {
    const { principal } = caller;
    if (principal.signedIn)
      throw createForbiddenError('A child key needs a key for its parent. Create one with /key/generate.');
    const expires = getEarliestExpiry(this.getExpiry(request.duration), principal.expiresAt);
    const delegation = await this.createDelegation(caller, [...new Set(request.tools)]);
    const toolSearch = request.mcp_tool_search_enabled ?? delegation.agents.length + delegation.skills.length > 0;
    const secret = generateSecret();

    return this.transactions.commit(caller, async (unitOfWork) => {
      const keyChain = await this.auth.listKeyChain(unitOfWork, principal.id);
      const [parent, root] = [keyChain[0], findRootKey(keyChain)];
      if (!parent || !root) throw createKeyNotFoundError();
      if (keyChain.indexOf(root) >= MAX_NESTING_DEPTH)
        throw createForbiddenError(`Child keys nest at most ${MAX_NESTING_DEPTH} deep.`);
      const rootId = this.auth.getRootId(root);
      const { max_child_keys: maximum } = this.settings.current.toolgate.auth;
      if ((await unitOfWork.keys.countLiveChildren(rootId)) >= maximum) {
        const message = `A key may have ${maximum} live child keys (toolgate.auth.max_child_keys). Delete some, or let them expire.`;
        throw new ToolgateError('rate_limited', message);
      }
      const key: Key = {
        ...createDefaultKey(getSecretFields(secret), principal.userId),
        access: { settings: { object_permission: { mcp_tool_search_enabled: toolSearch } }, serverBindings: [] },
        metadata: request.metadata ?? {},
        expires,
        delegation,
        rootId,
        parentId: parent.token === MASTER_TOKEN ? null : parent.id,
      };
      await unitOfWork.keys.insert(key);
      unitOfWork.recordChange(createKeyChange('child', null, key));
      return toIssuedKeyResponse(key, secret, []);
    });
  }

  private getExpiry(duration: string | undefined): Date | null {
    const now = new Date();
    const { max_child_duration: maxDuration } = this.settings.current.toolgate.auth;
    const [requested, latest] = [addDuration(duration ?? DEFAULT_DURATION, now), addDuration(maxDuration, now)];
    if (duration === undefined || requested <= latest) return getEarliestExpiry(requested, latest);
    const message = `duration: a child key lasts at most ${maxDuration} (toolgate.auth.max_child_duration).`;
    throw new ToolgateError('invalid_request', message, { param: 'duration' });
  }

  /**
   * Each request of a child key is checked against the current access of its root key, not against intermediate child
   * keys. Their tool lists are immutable, so checking them once here is sufficient.
   */
  private async createDelegation(caller: Caller, names: string[]): Promise<NonNullable<Key['delegation']>> {
    const delegation: Key['delegation'] = { names, tools: [], agents: [], skills: [] };
    const servers = await this.serverLookup.listServers();
    for (const name of names) {
      const item = parseRegistryName(name);
      if (item) {
        if (caller.principal.delegation?.[`${item.kind}s`].includes(item.name) === false)
          throw createToolDeniedError(name);
        delegation[`${item.kind}s`].push(item.name);
        continue;
      }
      const candidates = await this.toolResolver.resolve(caller, name, servers);
      const [tool, secondMatch] = candidates.filter(({ decision }) => decision.allowed);
      if (!tool) throw createToolDeniedError(name);
      if (secondMatch) {
        throw new ToolgateError('invalid_request', `tools: '${name}' is ambiguous. Write it as <server>-<tool>.`, {
          param: 'tools',
        });
      }
      delegation.tools.push({ serverId: tool.server.id, name: tool.route.attributes.name });
    }
    return delegation;
  }
}
