import { runApp } from '@toolgate/service-runtime/run-app';

await runApp({
  name: 'registry-service',
  loadModule: async () => (await import('./index.ts')).RegistryServiceModule,
  loadStorageDriver: () => import('@toolgate/database'),
});
