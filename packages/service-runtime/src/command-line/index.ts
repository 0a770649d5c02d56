// Every CLI command loads this entry, so it imports neither Nest nor the contracts.
export { EXAMPLE_CONFIG, MIGRATIONS, ROOT, VERSION } from './installation.ts';
export {
  addServeOptions,
  APP_NAMES,
  createConfigOption,
  createDataDirOption,
  resolveUserPath,
  type ServeOptions,
} from './options.ts';
export { runProgram, stripControlCharacters } from './run-program.ts';
