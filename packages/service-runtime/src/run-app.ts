// Compiles only the schemas that are created after it, which is why the app is imported dynamically.
import 'zod/compile';
import { Command } from 'commander';
import type { AppDefinition } from './bootstrap/app-definition.ts';
import { addServeOptions, runProgram, VERSION, type ServeOptions } from './command-line/index.ts';

/** The entry point of a service's `main.ts`, equivalent to `toolgate serve --only APP`. */
export function runApp(app: AppDefinition): Promise<void> {
  const program = addServeOptions(new Command(app.name))
    .description(`run Toolgate's ${app.name} in a cluster; needs NATS_URL`)
    .version(VERSION)
    .action(async (options: ServeOptions) =>
      (await import('./bootstrap/serve.ts')).serveApps([app], { ...options, only: app.name }),
    );
  return runProgram(program);
}
