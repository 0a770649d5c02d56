import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { getLearningScope, type Requester } from '@toolgate/policy';

/** The union of all scopes. */
export const GLOBAL_SCOPE = '*';

/** Applies `toolgate.search.share_learning`. Stored rows keep their own scope, so that sharing can be turned off. */
@Injectable()
export class LearningScopeService {
  constructor(private readonly settings: Settings) {}

  get isShared(): boolean {
    return this.settings.current.toolgate.search.share_learning;
  }

  resolveScope(storedScope: string): string {
    return this.isShared ? GLOBAL_SCOPE : storedScope;
  }

  getCallerScope({ principal }: Requester): string {
    return this.resolveScope(getLearningScope(principal));
  }
}
