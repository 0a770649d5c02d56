export { RegistryServiceModule } from './app.module.ts';
export { readSkillDirectories } from './skills/bundle/directory.ts';
