import type { Config } from './schema.ts';

/** The start of LiteLLM's `<provider>/<id>`, for providers with an OpenAI-compatible API. */
const PROVIDER =
  /^(openai|openai_like|azure|hosted_vllm|litellm_proxy|lm_studio|ollama|ollama_chat|mistral|together_ai|groq|openrouter|deepseek|gemini|xai|voyage|jina_ai|infinity)\//;
/** LiteLLM accepts other vendors' models without a provider prefix, and their API keys must not be sent to OpenAI. */
const OPENAI_MODEL = /^(gpt-|chatgpt-|o\d|ft:|text-embedding-(3|ada))/;

/** Azure's OpenAI-compatible API, which takes the deployment name as `model`. */
const AZURE_V1_PATH = '/openai/v1';

export interface ModelEndpoint {
  url: URL;
  /** The provider's own name for the model. */
  model: string;
  headers: Record<string, string>;
}

/** Where a `model_list` entry serves one of OpenAI's APIs. Undefined when it needs an `api_base` and has none. */
export function resolveModelEndpoint(
  { litellm_params }: Config['model_list'][number],
  api: 'embeddings' | 'chat/completions' | 'responses',
): ModelEndpoint | undefined {
  const { model, api_base: base, api_key: key, api_version: version, extra_headers } = litellm_params;
  const provider = PROVIDER.exec(model)?.[1] ?? (OPENAI_MODEL.test(model) ? 'openai' : 'other');
  const id = model.replace(PROVIDER, '');
  const isOpenAi = !base && provider === 'openai';
  const url = URL.parse(isOpenAi ? 'https://api.openai.com/v1' : (base ?? ''));
  if (!url?.protocol.startsWith('http')) return undefined;
  const root = url.pathname.replace(/(\/embeddings|\/chat\/completions|\/responses)?\/?$/, '');
  const headers: Record<string, string> = {};
  const secret = key ?? (isOpenAi ? process.env.OPENAI_API_KEY : undefined);
  if (provider !== 'azure') {
    url.pathname = `${root || (provider.startsWith('ollama') ? '/v1' : '')}/${api}`;
  } else if (api === 'responses' || root.endsWith(AZURE_V1_PATH)) {
    url.pathname = `${root.replace(AZURE_V1_PATH, '')}${AZURE_V1_PATH}/${api}`;
  } else {
    url.pathname = `${root}/openai/deployments/${id}/${api}`;
    url.searchParams.set('api-version', version ?? '2024-10-21');
  }
  if (secret && provider === 'azure') headers['api-key'] = secret;
  else if (secret) headers.authorization = `Bearer ${secret}`;
  for (const [name, value] of Object.entries(extra_headers ?? {})) headers[name.toLowerCase()] = value;
  return { url, model: id, headers };
}
