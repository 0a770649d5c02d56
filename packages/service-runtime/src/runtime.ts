import { Module, type DynamicModule, type Provider, type Type } from '@nestjs/common';
import { Bus, type Transport, ChangeFeedRegistry } from '@toolgate/messaging';
import { Deployment, Settings } from '@toolgate/config';
import { EncryptionService } from '@toolgate/encryption';
import { Logger } from '@toolgate/telemetry';
import { Authenticator } from './authentication/authenticator.ts';

/** What the apps in one process share. All but `transport` can be injected by type. */
export interface Runtime {
  transport: Transport;
  bus: Bus;
  feeds: ChangeFeedRegistry;
  authenticator: Authenticator;
  settings: Settings;
  deployment: Deployment;
  encryption: EncryptionService;
  logger: Logger;
}

export interface RunningApp {
  close(): Promise<void>;
}

@Module({})
class RootModule {}

/** An app's module, with the runtime and `providers` injectable throughout it. */
export function createRootModule(
  app: Type,
  runtime: Runtime,
  providers: Provider[] = [],
  controllers: Type[] = [],
): DynamicModule {
  const shared: Provider[] = [
    { provide: Bus, useValue: runtime.bus },
    { provide: ChangeFeedRegistry, useValue: runtime.feeds },
    { provide: Authenticator, useValue: runtime.authenticator },
    { provide: Settings, useValue: runtime.settings },
    { provide: Deployment, useValue: runtime.deployment },
    { provide: EncryptionService, useValue: runtime.encryption },
    { provide: Logger, useValue: runtime.logger },
    ...providers,
  ];
  return { module: RootModule, global: true, imports: [app], controllers, providers: shared, exports: shared };
}
