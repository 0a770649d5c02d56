import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Returns the path of `program` in `directory`, or on the PATH when `directory` is undefined. */
export function findProgram(program: string, directory: string | undefined, installHint: string): string {
  const directories = directory ? [directory] : [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  const found = directories.map((candidate) => join(candidate, program)).find((path) => existsSync(path));
  if (!found) throw new Error(`${program} was not found. ${installHint}`);
  return found;
}
