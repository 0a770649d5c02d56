export { exportBackup } from './export.ts';
export { importBackup } from './import.ts';
export type { Installation } from './installation.ts';
