import { Injectable } from '@nestjs/common';
import { resolveModelEndpoint, Settings, type Config, type ModelEndpoint } from '@toolgate/config';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import type { ModelApi, ModelEvent, ModelOperations } from '@toolgate/contracts/chat';
import { RateLimitService, type Caller } from '@toolgate/service-runtime';
import { grantsModel, findUnenforcedModelLimit, type Requester } from '@toolgate/policy';
import { AccessMonitor } from '../../access/access.monitor.ts';
import { CallRecorder } from '../../call-log/call.recorder.ts';
import { ModelClient } from './model.client.ts';
import { StoredResponseService } from './stored-response.service.ts';

const MAX_QUOTED_NAME_LENGTH = 200;

type Relay = typeof ModelOperations.relay;

/** Wildcard entries in `model_list` are not supported. */
function findEndpoint(entry: Config['model_list'][number], api: ModelApi): ModelEndpoint | undefined {
  return entry.model_name.includes('*') ? undefined : resolveModelEndpoint(entry, api);
}

function quoteModel(model: string): string {
  return `'${model.slice(0, MAX_QUOTED_NAME_LENGTH)}'`;
}

/** Authorizes, rate-limits, sends and records a model request. */
@Injectable()
export class ModelsService {
  constructor(
    private readonly client: ModelClient,
    private readonly responses: StoredResponseService,
    private readonly limiter: RateLimitService,
    private readonly callLog: CallRecorder,
    private readonly monitor: AccessMonitor,
    private readonly settings: Settings,
  ) {}

  listModelNames({ principal }: Requester): string[] {
    const { model_list, toolgate } = this.settings.current;
    const served = model_list.filter((entry) => findEndpoint(entry, 'chat/completions'));
    const names = new Set(served.map(({ model_name }) => model_name));
    return [...names].filter((name) => grantsModel(principal, name, toolgate.chat.default_models));
  }

  relay(caller: Caller, request: RequestOf<Relay>): Promise<ResponseOf<Relay>> {
    const { api, model, body } = request;
    const callTarget = { tool: `model:${model}`, arguments: body, serverId: null, label: '(model)' };
    return this.callLog.record(caller, callTarget, () => {
      const endpoint = this.resolveAuthorizedEndpoint(caller, model, api);
      const authorize = (requester: Requester): void => this.authorize(requester, model);
      return this.monitor.run(caller, { authorize }, () =>
        this.limiter.run(caller, undefined, () => this.send(caller, endpoint, request)),
      );
    });
  }

  private async send(caller: Caller, endpoint: ModelEndpoint, request: RequestOf<Relay>): Promise<ResponseOf<Relay>> {
    const { api, model: name, knownAs } = request;
    const body = await this.responses.resolveStoredReferences(caller, request.body);
    const isStored = api === 'responses' && body.store !== false;
    const { signal } = caller;
    let pendingEmit: Promise<void> | undefined;
    // A response is recorded before the caller learns its id, so that the next request finds it on any replica.
    const onEvents = (events: ModelEvent[]): void => {
      if (isStored) pendingEmit ??= this.responses.recordResponse(caller, events[0]!.data, knownAs);
      if (pendingEmit) pendingEmit = pendingEmit.then(() => caller.emit(events));
      else caller.emit(events);
    };
    const responseBody = await this.client.send({ name, endpoint, body, signal, onEvents }).finally(() => pendingEmit);
    if (isStored && responseBody !== undefined) await this.responses.recordResponse(caller, responseBody, knownAs);
    return { body: responseBody };
  }

  /** The error is the same whether or not `model` exists, so that it reveals no model names. */
  private authorize(caller: Requester, model: string): void {
    const { toolgate } = this.settings.current;
    const limit = findUnenforcedModelLimit(caller.principal);
    if (limit) {
      const message = `Toolgate cannot enforce ${limit}, so this key may not use models here. A proxy admin can remove the setting.`;
      throw new ToolgateError('forbidden', message);
    }
    if (!grantsModel(caller.principal, model, toolgate.chat.default_models)) {
      const message = `This key may not use the model ${quoteModel(model)}. Its models are [${this.listModelNames(caller).join(', ')}]. A proxy admin grants more in the \`models\` of the key or its team.`;
      throw new ToolgateError('forbidden', message, { param: 'model' });
    }
  }

  private resolveAuthorizedEndpoint(caller: Caller, model: string, api: ModelApi): ModelEndpoint {
    this.authorize(caller, model);
    const quoted = quoteModel(model);
    const entries = this.settings.current.model_list.filter(({ model_name }) => model_name === model);
    const endpoint = entries.map((entry) => findEndpoint(entry, api)).find(Boolean);
    if (endpoint) return endpoint;
    if (entries.length === 0) {
      throw new ToolgateError('not_found', `There is no model ${quoted}. /v1/models lists them.`, { param: 'model' });
    }
    const message = `Toolgate relays only to OpenAI-compatible endpoints. The model ${quoted} needs the api_base of one, and a name with no *.`;
    throw new ToolgateError('invalid_request', message, { param: 'model' });
  }
}
