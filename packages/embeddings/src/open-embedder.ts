import { join } from 'node:path';
import { getModelCacheDirectory, resolveModelEndpoint, SetupError, type Config, type Settings } from '@toolgate/config';
import { createOutboundDispatcher } from '@toolgate/service-runtime/outbound';
import type { Logger } from '@toolgate/telemetry';
import { Embedder } from './embedder.ts';
import { LocalModel, type LocalModelOptions } from './local/local-model.ts';
import type { Downloader } from './local/model-files.ts';
import { EndpointModel, type EndpointOptions } from './remote/endpoint-model.ts';

const PRESETS = new Map([
  ['english', 'Xenova/all-MiniLM-L6-v2'],
  ['multilingual', 'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2'],
]);
const HUB_NAME_PATTERN = /^\w[\w.-]*\/\w[\w.-]*$/;
const DIRECTORY_PATTERN = /^(\.{0,2}|[a-z]:)[/\\]/i;

const embedders = new Map<string, Embedder>();

/**
 * Starts loading a model, or shares an embedder that is already open in this process. `modelName` is a service's own
 * setting, such as `agent_search_embedding_model`, and defaults to `toolgate.embeddings.model`. Returns undefined for
 * `none`.
 */
export function openEmbedder(settings: Settings, modelName: string | undefined, logger: Logger): Embedder | undefined {
  const { model_list: models, toolgate } = settings.current;
  const name = modelName ?? toolgate.embeddings.model;
  if (name === 'none') return undefined;
  const modelEntry = models.find((model) => model.model_name === name);
  const options = modelEntry ? getEndpointOptions(modelEntry, settings) : getLocalOptions(name, settings);
  const key = JSON.stringify(options);
  const downloader: Downloader = {
    openDispatcher: () => createOutboundDispatcher(settings, {}),
    onProgress: (message) => logger.info(message),
  };
  const embedder =
    embedders.get(key)?.share() ??
    ('url' in options
      ? new Embedder(name, new EndpointModel(options, settings), logger)
      : new Embedder(options.hubName ?? name, new LocalModel(options, downloader), logger));
  embedders.set(key, embedder);
  return embedder;
}

function getLocalOptions(name: string, settings: Settings): LocalModelOptions {
  const { embeddings } = settings.current.toolgate;
  const hubName = DIRECTORY_PATTERN.test(name) ? undefined : (PRESETS.get(name) ?? name);
  if (hubName !== undefined && !HUB_NAME_PATTERN.test(hubName)) {
    throw new SetupError(
      `${settings.file}: the embedding model "${name}" is not a model_name in model_list. Add it there, or use ` +
        'english, multilingual, none, a Hugging Face name such as owner/model, or a directory such as ./model.',
    );
  }
  const cache = getModelCacheDirectory(settings);
  return {
    hubName,
    directory: settings.resolvePath(hubName ? join(cache, hubName) : name),
    maxTokens: embeddings.max_tokens,
    threads: embeddings.threads,
    pooling: embeddings.pooling,
    queryPrefix: embeddings.query_prefix,
    passagePrefix: embeddings.passage_prefix,
  };
}

function getEndpointOptions(modelEntry: Config['model_list'][number], settings: Settings): EndpointOptions {
  const { embeddings } = settings.current.toolgate;
  const endpoint = resolveModelEndpoint(modelEntry, 'embeddings');
  if (!endpoint) {
    throw new SetupError(
      `${settings.file}: model_list entry ${modelEntry.model_name}: set api_base to the URL of an OpenAI-compatible service.`,
    );
  }
  return {
    ...endpoint,
    url: endpoint.url.href,
    dimensions: modelEntry.litellm_params.dimensions,
    batchSize: embeddings.batch_size,
    queryTimeoutMs: embeddings.query_timeout * 1_000,
    queryPrefix: embeddings.query_prefix,
    passagePrefix: embeddings.passage_prefix,
    multilingual: modelEntry.model_info.multilingual,
    unrelatedSimilarity: modelEntry.model_info.unrelated_similarity,
  };
}
