import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { BUS_CLIENT, type Client, type RequestOf, type ToolgateError } from '@toolgate/contracts';
import type { ServerPolicyAttributes } from '@toolgate/contracts/catalog';
import type { Explanation, InsightOperations, Principal } from '@toolgate/contracts/keys';
import { AgentOperations, SkillOperations } from '@toolgate/contracts/registry';
import {
  checkKeyConstraints,
  createAgentFilter,
  decideAgent,
  decideServer,
  decideSkill,
  grantsServer,
  matchesAddress,
  createSkillFilter,
  type Denial,
  type ItemPolicyAttributes,
  type Requester,
  type Rule,
} from '@toolgate/policy';
import type { Caller } from '@toolgate/service-runtime';
import { ServerLookupService } from '../access-settings/server-lookup.service.ts';
import { AuthenticationService } from '../authentication/authentication.service.ts';
import { createKeyNotFoundError } from '../keys/key-lookup.ts';
import { toKeyHash } from '../storage/key-secret.ts';
import { parseRegistryName, ToolResolverService } from '../keys/tool-resolver.service.ts';
import { TransactionManager } from '../storage/transaction.manager.ts';

type AccessExplanation = Omit<Explanation, 'client'>;

/** Explanations for the rules whose error message deliberately omits the cause. */
const REASONS: Partial<Record<Rule, string>> = {
  'key.mcp_servers': "The key's mcp_servers and mcp_access_groups do not grant this server.",
  'team.mcp_servers': "The team's mcp_servers and mcp_access_groups do not grant this server.",
  'key.skills': 'The key was not granted this skill, and does not own it.',
  'team.skills': "The team's skills do not include this one.",
  'key.tools': 'This child key does not include this tool.',
  'server.disabled': 'The server is disabled.',
  'server.available_on_public_internet': 'The server is available only to internal addresses.',
  'tool.withheld': 'The tool is disabled or pending approval.',
};

const GRANTED_BY_ROLE: AccessExplanation = {
  allowed: true,
  rule: 'role.proxy_admin',
  reason: "A proxy admin's key that sets no grant has access to everything.",
};

function explainDenial({ rule, message }: Denial): AccessExplanation {
  return { allowed: false, rule, reason: REASONS[rule] ?? message };
}

function explainGrant(rule: string): AccessExplanation {
  return { allowed: true, rule, reason: `${rule} grants it, and no other rule denies it.` };
}

function explainUnknownName(name: string): AccessExplanation {
  return { allowed: false, rule: 'tool.unknown', reason: `No tool, agent or skill is named '${name}'.` };
}

function explainServerGrant(principal: Principal, server: ServerPolicyAttributes): AccessExplanation {
  if (server.allow_all_keys) return explainGrant('server.allow_all_keys');
  for (const level of ['key', 'team'] as const) {
    const grants = principal[level];
    if (!grants || !grantsServer(grants, server)) continue;
    const byName = grantsServer({ ...grants, accessGroups: null }, server);
    return explainGrant(`${level}.${byName ? 'mcp_servers' : 'mcp_access_groups'}`);
  }
  return GRANTED_BY_ROLE;
}

@Injectable()
export class ExplainService {
  constructor(
    private readonly auth: AuthenticationService,
    private readonly transactions: TransactionManager,
    private readonly serverLookup: ServerLookupService,
    private readonly toolNames: ToolResolverService,
    private readonly settings: Settings,
    private readonly bus: Bus,
  ) {}

  async explain(
    caller: Caller,
    { key, tool, address }: RequestOf<typeof InsightOperations.explain>,
  ): Promise<Explanation> {
    const client = address === undefined ? caller.client : this.createClient(address);
    return { ...(await this.explainAccess(caller, toKeyHash(key), tool, client)), client };
  }

  private createClient(address: string): Client {
    if (address === BUS_CLIENT.address) return BUS_CLIENT;
    return {
      address,
      internal: matchesAddress(this.settings.current.general_settings.mcp_internal_ip_ranges, address),
    };
  }

  private async explainAccess(caller: Caller, token: string, tool: string, client: Client): Promise<AccessExplanation> {
    const result = await this.auth.getPrincipalForInspection(token);
    if (!result.valid) {
      if (result.error.code === 'unknown_key') throw createKeyNotFoundError();
      const keyChain = await this.auth.listKeyChain(this.transactions.repositories, token);
      return {
        allowed: false,
        rule: keyChain.some(({ blocked }) => blocked) ? 'key.blocked' : 'team.blocked',
        reason: result.error.message,
      };
    }
    const requester = { principal: result.principal, client };
    const keyDecision = checkKeyConstraints(requester, this.settings.current.general_settings.allowed_ips);
    if (!keyDecision.allowed) return explainDenial(keyDecision);
    const item = parseRegistryName(tool);
    return item
      ? this.explainItemAccess(caller, requester, item.kind, item.name)
      : this.explainToolAccess(requester, tool);
  }

  private async explainToolAccess(requester: Requester, name: string): Promise<AccessExplanation> {
    const servers = await this.serverLookup.listServers();
    const candidates = await this.toolNames.resolve(requester, name, servers);
    const allowed = candidates.find(({ decision }) => decision.allowed);
    if (allowed) return explainServerGrant(requester.principal, allowed.server);
    const server = servers.find(({ prefix }) => name.startsWith(`${prefix}-`));
    const decision = candidates[0]?.decision ?? (server && decideServer(requester, server));
    return decision?.allowed === false ? explainDenial(decision) : explainUnknownName(name);
  }

  private async explainItemAccess(
    caller: Caller,
    requester: Requester,
    kind: 'agent' | 'skill',
    name: string,
  ): Promise<AccessExplanation> {
    const item = await this.fetchItemAttributes(caller, kind, name).catch((error: ToolgateError) => {
      if (error.code !== 'not_found') throw error;
    });
    if (!item) return explainUnknownName(`${kind}:${name}`);
    const decision = kind === 'agent' ? decideAgent(requester, item) : decideSkill(requester, item);
    if (!decision.allowed) return explainDenial(decision);
    if (item.owner && requester.principal.owners.includes(item.owner)) return explainGrant('skill.owner');
    const [clause] = kind === 'agent' ? createAgentFilter(requester) : createSkillFilter(requester);
    return clause ? explainGrant(clause.rule) : GRANTED_BY_ROLE;
  }

  private async fetchItemAttributes(
    caller: Caller,
    kind: 'agent' | 'skill',
    name: string,
  ): Promise<ItemPolicyAttributes> {
    if (kind === 'skill') {
      const skill = await this.bus.request(SkillOperations.get, { skill_id: name }, { caller });
      return { ...skill, isGrantableByName: skill.grantable_by_name };
    }
    const agent = await this.bus.request(AgentOperations.get, { agent_id: name }, { caller });
    return { id: agent.agent_id, name: agent.agent_name, accessGroups: agent.agent_access_groups };
  }
}
