import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { A2aOperations } from '@toolgate/contracts/registry';
import { listTrustedEndpoints } from './agent-origins.ts';
import { AgentRepository, type AgentRow } from './agent.repository.ts';

@Injectable()
export class AgentHealthService {
  constructor(
    private readonly agents: AgentRepository,
    private readonly bus: Bus,
    private readonly settings: Settings,
  ) {}

  async filterHealthy<Item extends { row: AgentRow }>(items: Item[]): Promise<Item[]> {
    const maxCount = this.settings.current.toolgate.agents.health_checks;
    if (items.length > maxCount) {
      const message = `One request checks at most ${maxCount} agents (toolgate.agents.health_checks). Page with offset and limit.`;
      throw new ToolgateError('too_large', message, { param: 'health_check' });
    }
    const results = await Promise.all(items.map(({ row }) => this.isHealthy(row)));
    return items.filter((_item, index) => results[index]);
  }

  private async isHealthy(row: AgentRow): Promise<boolean> {
    const settings = this.agents.decryptSettings(row);
    const url = settings && listTrustedEndpoints(row.source, settings)[0]?.url;
    return url !== undefined && (await this.bus.request(A2aOperations.probe, { url })).isReachable;
  }
}
