import { runApp } from '@toolgate/service-runtime/run-app';

await runApp({
  name: 'key-service',
  loadModule: async () => (await import('./index.ts')).KeyServiceModule,
  loadStorageDriver: () => import('@toolgate/database'),
});
