import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { RegistryNameOperations } from '@toolgate/contracts/registry';
import { Handles } from '@toolgate/service-runtime';
import { AgentCache } from '../agents/agent.cache.ts';
import { SkillCache } from '../skills/skill.cache.ts';

type ListUnknownNames = typeof RegistryNameOperations.unknown;

@Controller()
export class RegistryNameController {
  constructor(
    private readonly agents: AgentCache,
    private readonly skills: SkillCache,
  ) {}

  @Handles(RegistryNameOperations.unknown)
  async listUnknownNames(
    _sender: unknown,
    { agents, skills }: RequestOf<ListUnknownNames>,
  ): Promise<ResponseOf<ListUnknownNames>> {
    return { agents: await this.agents.listUnknownNames(agents), skills: await this.skills.listUnknownNames(skills) };
  }
}
