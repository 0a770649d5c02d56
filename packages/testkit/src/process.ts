import { dirname, delimiter, join } from 'node:path';
import { ROOT } from './paths.ts';
import { WatchedProcess } from './watched-process.ts';

type Environment = Record<string, string | undefined>;

/** The built `toolgate` command, with none of the developer's own Toolgate settings. */
export class ToolgateProcess extends WatchedProcess {
  constructor(args: string[], env: Environment = {}) {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(LITELLM_|NATS_URL$|DATABASE_URL$|npm_|TOOLGATE_)/.test(name),
    );
    const PATH = dirname(process.execPath) + delimiter + process.env.PATH;
    super(process.execPath, [join(ROOT, 'bin/toolgate.js'), ...args], {
      env: { ...Object.fromEntries(inherited), PATH, ...env },
    });
  }

  async url(): Promise<string> {
    return (await this.waitForOutput(/is listening on (\S+)\n/))[1] ?? '';
  }
}

/** Runs a command to its end. */
export async function runToolgate(
  args: string[],
  env?: Environment,
): Promise<{ code: number | null; stdout: string; output: string }> {
  const command = new ToolgateProcess(args, env);
  command.child.stdin?.end();
  const code = await command.exited;
  return { code, stdout: command.stdout, output: command.output };
}
