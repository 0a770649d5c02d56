export { KeyServiceModule } from './app.module.ts';
