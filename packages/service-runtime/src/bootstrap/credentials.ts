import { SetupError, type Config } from '@toolgate/config';
import { EncryptionService } from '@toolgate/encryption';
import type { DataDirectory } from './data-directory.ts';

export interface InstallCredentials {
  masterKey: string;
  /** Set when the master key was generated, in which case startup prints it. */
  masterKeyFile?: string;
  encryption: EncryptionService;
}

export const MISSING_MASTER_KEY_MESSAGE =
  'A master key is needed. Set LITELLM_MASTER_KEY, or general_settings.master_key in the config.';

export function findConfiguredMasterKey({ general_settings, environment_variables }: Config): string | undefined {
  return (
    general_settings.master_key ||
    environment_variables.LITELLM_MASTER_KEY ||
    process.env.LITELLM_MASTER_KEY ||
    undefined
  );
}

/** Generates a missing master key and secret in `dataDirectory`. Without one, a missing master key is an error. */
export function resolveCredentials(config: Config, dataDirectory: DataDirectory | undefined): InstallCredentials {
  const env = { ...process.env, ...config.environment_variables };
  const configuredKey = findConfiguredMasterKey(config);
  const generatedKey = configuredKey ? undefined : dataDirectory?.getOrCreateSecret('master-key', 'sk-');
  const masterKey = configuredKey || generatedKey?.value;
  if (!masterKey) throw new SetupError(MISSING_MASTER_KEY_MESSAGE);

  // The first secret encrypts. The others only decrypt values that were stored before it was set.
  const [current = masterKey, ...previous] = [
    env.TOOLGATE_SECRET,
    dataDirectory?.getOrCreateSecret('secret').value,
    env.LITELLM_SALT_KEY,
    masterKey,
    ...(env.TOOLGATE_PREVIOUS_SECRETS?.split(',') ?? []),
  ].filter((secret): secret is string => Boolean(secret));
  return { masterKey, masterKeyFile: generatedKey?.file, encryption: new EncryptionService(current, ...previous) };
}
