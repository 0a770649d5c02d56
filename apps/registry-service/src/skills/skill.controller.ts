import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { RegistrySearchOperations, SkillOperations } from '@toolgate/contracts/registry';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { toVersionResponse, SkillQueryService } from './skill-query.service.ts';
import { SkillService } from './skill.service.ts';

const { upload, list, get, delete: remove, readFile, readArchive } = SkillOperations;
const { addVersion, listVersions, getVersion, deleteVersion } = SkillOperations;
const search = RegistrySearchOperations.skills;

@Controller()
export class SkillController {
  constructor(
    private readonly skills: SkillService,
    private readonly queryService: SkillQueryService,
  ) {}

  @Handles(upload)
  upload(caller: Caller, request: RequestOf<typeof upload>): Promise<ResponseOf<typeof upload>> {
    return this.skills.upload(caller, request);
  }

  @Handles(list)
  list(caller: Caller, request: RequestOf<typeof list>): Promise<ResponseOf<typeof list>> {
    return this.queryService.list(caller, request);
  }

  @Handles(search)
  search(caller: Caller, { query, top_k }: RequestOf<typeof search>): Promise<ResponseOf<typeof search>> {
    return this.queryService.search(caller, query, top_k);
  }

  @Handles(get)
  get(caller: Caller, { skill_id }: RequestOf<typeof get>): Promise<ResponseOf<typeof get>> {
    return this.queryService.get(caller, skill_id);
  }

  @Handles(remove)
  async remove(caller: Caller, { skill_id }: RequestOf<typeof remove>): Promise<ResponseOf<typeof remove>> {
    return { id: await this.skills.delete(caller, skill_id), type: 'skill_deleted' };
  }

  @Handles(addVersion)
  addVersion(caller: Caller, request: RequestOf<typeof addVersion>): Promise<ResponseOf<typeof addVersion>> {
    return this.skills.addVersion(caller, request.skill_id, request);
  }

  @Handles(listVersions)
  listVersions(caller: Caller, request: RequestOf<typeof listVersions>): Promise<ResponseOf<typeof listVersions>> {
    return this.queryService.listVersions(caller, request);
  }

  @Handles(getVersion)
  async getVersion(caller: Caller, request: RequestOf<typeof getVersion>): Promise<ResponseOf<typeof getVersion>> {
    return toVersionResponse(await this.queryService.getVersion(caller, request.skill_id, request.version));
  }

  @Handles(deleteVersion)
  async deleteVersion(
    caller: Caller,
    request: RequestOf<typeof deleteVersion>,
  ): Promise<ResponseOf<typeof deleteVersion>> {
    return {
      id: await this.skills.deleteVersion(caller, request.skill_id, request.version),
      type: 'skill_version_deleted',
    };
  }

  @Handles(readFile)
  readFile(caller: Caller, request: RequestOf<typeof readFile>): Promise<ResponseOf<typeof readFile>> {
    return this.queryService.readFile(caller, request.skill_id, request.version, request.path);
  }

  @Handles(readArchive)
  readArchive(caller: Caller, request: RequestOf<typeof readArchive>): Promise<ResponseOf<typeof readArchive>> {
    return this.queryService.readArchive(caller, request.skill_id, request.version);
  }
}
