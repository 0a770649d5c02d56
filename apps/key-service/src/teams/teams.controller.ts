import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { TeamOperations } from '@toolgate/contracts/keys';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { TeamMembersService } from './team-members.service.ts';
import { TeamsService } from './teams.service.ts';

type Operations = typeof TeamOperations;

@Controller()
export class TeamsController {
  constructor(
    private readonly teams: TeamsService,
    private readonly members: TeamMembersService,
  ) {}

  @Handles(TeamOperations.create)
  create(caller: Caller, request: RequestOf<Operations['create']>): Promise<ResponseOf<Operations['create']>> {
    return this.teams.create(caller, request);
  }

  @Handles(TeamOperations.update)
  update(caller: Caller, request: RequestOf<Operations['update']>): Promise<ResponseOf<Operations['update']>> {
    return this.teams.update(caller, request);
  }

  @Handles(TeamOperations.info)
  getInfo(caller: Caller, { team_id }: RequestOf<Operations['info']>): Promise<ResponseOf<Operations['info']>> {
    return this.teams.getInfo(caller, team_id);
  }

  @Handles(TeamOperations.isAdministered)
  isAdministered(_: unknown, request: RequestOf<Operations['isAdministered']>): Promise<boolean> {
    return this.teams.isAdministered(request);
  }

  @Handles(TeamOperations.list)
  list(caller: Caller, { user_id }: RequestOf<Operations['list']>): Promise<ResponseOf<Operations['list']>> {
    return this.teams.list(caller, user_id);
  }

  @Handles(TeamOperations.block)
  block(caller: Caller, { team_id }: RequestOf<Operations['block']>): Promise<ResponseOf<Operations['block']>> {
    return this.teams.setBlocked(caller, team_id, true);
  }

  @Handles(TeamOperations.unblock)
  unblock(caller: Caller, { team_id }: RequestOf<Operations['unblock']>): Promise<ResponseOf<Operations['unblock']>> {
    return this.teams.setBlocked(caller, team_id, false);
  }

  @Handles(TeamOperations.delete)
  delete(caller: Caller, { team_ids }: RequestOf<Operations['delete']>): Promise<ResponseOf<Operations['delete']>> {
    return this.teams.delete(caller, team_ids);
  }

  @Handles(TeamOperations.addMember)
  addMember(
    caller: Caller,
    { team_id, member }: RequestOf<Operations['addMember']>,
  ): Promise<ResponseOf<Operations['addMember']>> {
    return this.members.add(caller, team_id, [member].flat());
  }

  @Handles(TeamOperations.updateMember)
  updateMember(
    caller: Caller,
    { team_id, role, ...user }: RequestOf<Operations['updateMember']>,
  ): Promise<ResponseOf<Operations['updateMember']>> {
    return this.members.setRole(caller, team_id, user, role);
  }

  @Handles(TeamOperations.deleteMember)
  deleteMember(
    caller: Caller,
    { team_id, ...user }: RequestOf<Operations['deleteMember']>,
  ): Promise<ResponseOf<Operations['deleteMember']>> {
    return this.members.remove(caller, team_id, user);
  }
}
