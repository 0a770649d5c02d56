export { ExecutorServiceModule } from './app.module.ts';
