import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { ToolgateError } from '@toolgate/contracts';
import type { AccessSettings, Principal } from '@toolgate/contracts/keys';
import { RegistryNameOperations } from '@toolgate/contracts/registry';
import { isProxyAdmin } from '@toolgate/policy';

function formatUnknownNameWarnings(kind: 'agent' | 'skill', names: string[]): string[] {
  return [...new Set(names)].map((name) => `No ${kind} is named '${name}', so that grant matches nothing.`);
}

@Injectable()
export class RegistryLookupService {
  constructor(private readonly bus: Bus) {}

  /**
   * Checks names for proxy admins only, since the result reveals which items exist. A registry outage gives a warning.
   */
  async listUnknownNameWarnings(
    principal: Principal,
    { object_permission: permission }: AccessSettings,
  ): Promise<string[]> {
    const grantedNames = { agents: permission?.agents ?? [], skills: permission?.skills ?? [] };
    if (!isProxyAdmin({ principal }) || grantedNames.agents.length + grantedNames.skills.length === 0) return [];
    try {
      const { agents, skills } = await this.bus.request(RegistryNameOperations.unknown, grantedNames);
      return [...formatUnknownNameWarnings('agent', agents), ...formatUnknownNameWarnings('skill', skills)];
    } catch (error) {
      if (!(error instanceof ToolgateError)) throw error;
      return ['The registry is unavailable, so the names of agents and skills were not checked.'];
    }
  }
}
