import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { SkillResourceOperations } from '@toolgate/contracts/registry';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { SkillResourceService } from './skill-resource.service.ts';

const { load, list, get, read, readDirectory } = SkillResourceOperations;

@Controller()
export class SkillResourceController {
  constructor(private readonly resources: SkillResourceService) {}

  @Handles(load)
  load(caller: Caller, { name, path }: RequestOf<typeof load>): Promise<ResponseOf<typeof load>> {
    return this.resources.load(caller, name, path);
  }

  @Handles(list)
  list(caller: Caller, { cursor }: RequestOf<typeof list>): Promise<ResponseOf<typeof list>> {
    return this.resources.list(caller, cursor);
  }

  @Handles(get)
  get(caller: Caller, { uri }: RequestOf<typeof get>): Promise<ResponseOf<typeof get>> {
    return this.resources.get(caller, uri);
  }

  @Handles(read)
  read(caller: Caller, { uri }: RequestOf<typeof read>): Promise<ResponseOf<typeof read>> {
    return this.resources.read(caller, uri);
  }

  @Handles(readDirectory)
  readDirectory(caller: Caller, { uri }: RequestOf<typeof readDirectory>): Promise<ResponseOf<typeof readDirectory>> {
    return this.resources.readDirectory(caller, uri);
  }
}
