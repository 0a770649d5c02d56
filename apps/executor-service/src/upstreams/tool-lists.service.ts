import { Injectable } from '@nestjs/common';
import type { IncomingRequest } from '@toolgate/messaging';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import type { UpstreamOperations } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';
import { forEachYielding } from '@toolgate/service-runtime/event-loop';
import { UpstreamListService } from './upstream-list.service.ts';

/** Fits NATS's default `max_payload` of 1 MiB, even with multi-byte characters. */
const MAX_EVENT_CHARACTERS = 256 * 1024;

type ListTools = typeof UpstreamOperations.listTools;

async function emitInBatches(page: JsonObject[], emit: (tools: JsonObject[]) => void): Promise<void> {
  const tools: JsonObject[] = [];
  let characters = 0;
  await forEachYielding(page, (tool) => {
    tools.push(tool);
    characters += JSON.stringify(tool).length;
    if (characters < MAX_EVENT_CHARACTERS) return;
    emit(tools.splice(0));
    characters = 0;
  });
  if (tools.length > 0) emit(tools);
}

@Injectable()
export class ToolListsService {
  constructor(private readonly listService: UpstreamListService) {}

  async list(catalog: IncomingRequest, { server, caller }: RequestOf<ListTools>): Promise<ResponseOf<ListTools>> {
    const options = { keyId: '', rootId: '', userId: null, ...caller, listing: true };
    const listener = { signal: catalog.signal, emit(): void {} };
    const { capabilities, title, instructions } = await this.listService.describeServer(server, options, listener);
    let count = 0;
    if (capabilities.tools) {
      for await (const page of this.listService.listPages(server, 'tools/list', options, listener)) {
        await emitInBatches(page, (tools) => catalog.emit({ tools }));
        count += page.length;
      }
    }
    return { count, info: { title, instructions } };
  }
}
