import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { InsightOperations } from '@toolgate/contracts/keys';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { ExplainService } from './explain.service.ts';
import { AccessInspectionService } from './access-inspection.service.ts';

type Operations = typeof InsightOperations;

@Controller()
export class AccessInspectionController {
  constructor(
    private readonly inspection: AccessInspectionService,
    private readonly explainer: ExplainService,
  ) {}

  @Handles(InsightOperations.whoami)
  whoami(caller: Caller): Promise<ResponseOf<Operations['whoami']>> {
    return this.inspection.whoami(caller);
  }

  @Handles(InsightOperations.preview)
  preview(caller: Caller, request: RequestOf<Operations['preview']>): Promise<ResponseOf<Operations['preview']>> {
    return this.inspection.preview(caller, request);
  }

  @Handles(InsightOperations.explain)
  explain(caller: Caller, request: RequestOf<Operations['explain']>): Promise<ResponseOf<Operations['explain']>> {
    return this.explainer.explain(caller, request);
  }
}
