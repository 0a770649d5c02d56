import { Controller } from '@nestjs/common';
import { RegistrySearchOperations } from '@toolgate/contracts/registry';
import { Handles } from '@toolgate/service-runtime';
import { AgentCache } from '../agents/agent.cache.ts';
import { SkillCache } from '../skills/skill.cache.ts';

@Controller()
export class RegistryStatusController {
  constructor(
    private readonly agents: AgentCache,
    private readonly skills: SkillCache,
  ) {}

  @Handles(RegistrySearchOperations.status)
  async getStatus(): Promise<{ indexing: number }> {
    return {
      indexing: (await this.agents.countPendingEmbeddings()) + (await this.skills.countPendingEmbeddings()),
    };
  }
}
