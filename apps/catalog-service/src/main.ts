import { runApp } from '@toolgate/service-runtime/run-app';

await runApp({
  name: 'catalog-service',
  loadModule: async () => (await import('./index.ts')).CatalogServiceModule,
  loadStorageDriver: () => import('@toolgate/database'),
});
