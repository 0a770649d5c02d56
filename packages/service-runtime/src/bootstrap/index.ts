export type { AppDefinition } from './app-definition.ts';
export { findConfiguredMasterKey, MISSING_MASTER_KEY_MESSAGE, resolveCredentials } from './credentials.ts';
export { DataDirectory } from './data-directory.ts';
export { listEnvFiles } from './protected-paths.ts';
export { serveApps } from './serve.ts';
