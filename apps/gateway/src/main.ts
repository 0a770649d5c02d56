import { runApp } from '@toolgate/service-runtime/run-app';

await runApp({
  name: 'gateway',
  loadStartFunction: async () => (await import('./index.ts')).startGateway,
});
