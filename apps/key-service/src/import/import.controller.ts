import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { ImportOperations } from '@toolgate/contracts/keys';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { ImportService } from './import.service.ts';

type Operations = typeof ImportOperations;

@Controller()
export class ImportController {
  constructor(private readonly imports: ImportService) {}

  @Handles(ImportOperations.apply)
  apply(caller: Caller, request: RequestOf<Operations['apply']>): Promise<ResponseOf<Operations['apply']>> {
    return this.imports.apply(caller, request);
  }

  @Handles(ImportOperations.inventory)
  listImportedIds(_caller: unknown): Promise<ResponseOf<Operations['inventory']>> {
    return this.imports.listImportedIds();
  }
}
