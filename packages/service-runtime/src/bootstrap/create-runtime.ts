import { Bus, InProcessTransport, NatsTransport, ChangeFeedRegistry } from '@toolgate/messaging';
import type { ProtectedPaths, Settings } from '@toolgate/config';
import type { Logger } from '@toolgate/telemetry';
import { Authenticator } from '../authentication/authenticator.ts';
import { ROOT, VERSION } from '../command-line/installation.ts';
import type { Runtime } from '../runtime.ts';
import type { InstallCredentials } from './credentials.ts';

export async function createRuntime(
  settings: Settings,
  { masterKey, encryption }: InstallCredentials,
  protectedPaths: ProtectedPaths,
  logger: Logger,
): Promise<Runtime> {
  const { NATS_URL: url, TOOLGATE_NATS_CA_FILE: caFile } = process.env;
  const transport = url
    ? await NatsTransport.connect({ url, caFile, logger, limits: () => settings.current.toolgate.limits })
    : new InProcessTransport(logger);
  const bus = new Bus(transport);
  const feeds = new ChangeFeedRegistry(bus, () => settings.current.toolgate.auth.max_stale * 1_000);
  return {
    transport,
    bus,
    feeds,
    authenticator: new Authenticator(bus, feeds, settings),
    settings,
    deployment: { version: VERSION, root: ROOT, masterKey, protectedPaths, clustered: Boolean(url) },
    encryption,
    logger,
  };
}
