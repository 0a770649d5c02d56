import { runApp } from '@toolgate/service-runtime/run-app';

await runApp({
  name: 'executor-service',
  loadModule: async () => (await import('./index.ts')).ExecutorServiceModule,
});
