import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Settings } from './settings.ts';

export function getModelCacheDirectory(settings: Settings): string {
  const defaultDirectory = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'toolgate', 'models');
  return settings.resolvePath(settings.current.toolgate.embeddings.cache_dir ?? defaultDirectory);
}
