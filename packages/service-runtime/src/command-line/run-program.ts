import type { Command } from 'commander';

/** A terminal would interpret control characters in upstream text as commands. Newlines and tabs are kept. */
export function stripControlCharacters(text: string): string {
  return text.replaceAll(/[^\P{Cc}\n\t]/gu, '');
}

/** Runs `program` with the process's arguments. On an error, prints it and exits with code 1. */
export async function runProgram(program: Command): Promise<void> {
  try {
    await program.parseAsync();
  } catch (error) {
    // The user can fix these errors, a failed system call included, so they are printed without a stack trace.
    const isUserError =
      error instanceof Error && (['SetupError', 'ToolgateError'].includes(error.name) || 'syscall' in error);
    console.error(isUserError ? stripControlCharacters(error.message) : error);
    process.exit(1);
  }
}
