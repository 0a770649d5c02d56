export { CatalogServiceModule } from './app.module.ts';
