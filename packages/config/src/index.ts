export { Deployment, type ProtectedPaths } from './deployment.ts';
export { getModelCacheDirectory } from './model-cache.ts';
export { loadConfig, parseConfig } from './load.ts';
export { resolveModelEndpoint, type ModelEndpoint } from './model-endpoint.ts';
export { ConfigSchema, type Config } from './schema.ts';
export { getAudiences, type SsoSettings } from './sections/sso.ts';
export { Settings } from './settings.ts';
export { SetupError } from './setup-error.ts';
