import { expect, test } from 'vitest';
import { resolveModelEndpoint } from './model-endpoint.ts';

test.each([
  ['gemini/gemini-2.5-flash', '/v1beta/openai/', 'chat/completions', '/v1beta/openai/chat/completions'],
  ['azure/gpt', '/openai/v1/', 'chat/completions', '/openai/v1/chat/completions'],
  ['azure/gpt', '/openai/v1', 'responses', '/openai/v1/responses'],
  ['azure/gpt', '', 'responses', '/openai/v1/responses'],
  ['azure/gpt', '', 'embeddings', '/openai/deployments/gpt/embeddings'],
])('%s with the base path %j serves %s at %s', (model, basePath, api, expectedPath) => {
  const endpoint = resolveModelEndpoint({ litellm_params: { model, api_base: `https://a.example${basePath}` } }, api);
  expect([endpoint?.model, endpoint?.url.pathname]).toEqual([model.split('/')[1], expectedPath]);
});
