import { closeSync, constants, fstatSync, openSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isInaccessible, isWithin } from './paths.ts';
import { callLibc, O_PATH, packWords, SYSCALL } from './syscalls.ts';

/** LANDLOCK_ACCESS_FS_* of ABI 3. `read` includes execution; `write` is every right that changes a file or directory. */
export const ACCESS = { read: 0b101n, list: 0b1000n, write: 0b111_1111_1111_0010n };
export const ALL_ACCESS = ACCESS.read | ACCESS.list | ACCESS.write;
/** The only rights that a rule for a non-directory may hold: execute, write, read and truncate. */
const FILE_ACCESS = 0b100_0000_0000_0111n;
const SCOPE_SIGNAL = 2n;
const CREATE_RULESET_VERSION = 1;
const RULE_PATH_BENEATH = 1;

/** Returns 0 when the kernel lacks Landlock, has it disabled, or a seccomp profile blocks it. */
export function getLandlockAbi(): number {
  try {
    return callLibc('syscall', SYSCALL.createRuleset, 0, 0, CREATE_RULESET_VERSION);
  } catch {
    return 0;
  }
}

/** A process in a Landlock domain also cannot trace, or read the environment or memory of, any process outside it. */
export class LandlockRuleset {
  private readonly descriptor: number;

  constructor(scopesSignals: boolean) {
    const attributes = packWords(ALL_ACCESS, 0n, scopesSignals ? SCOPE_SIGNAL : 0n);
    this.descriptor = callLibc('syscall', SYSCALL.createRuleset, attributes, attributes.length);
  }

  /** Landlock has no deny rules, so an ancestor of an excluded path gets no rule, and its other entries get one each. */
  allow(path: string, access: bigint, excluded: readonly string[] = []): void {
    if (excluded.some((other) => isWithin(path, other))) return;
    try {
      if (!excluded.some((other) => isWithin(other, path))) this.addRule(path, access);
      else for (const name of readdirSync(path)) this.allow(join(path, name), access, excluded);
    } catch (error) {
      if (!isInaccessible(error)) throw error;
    }
  }

  /** Restricts the calling thread, and so the program that it executes next. */
  enforce(): void {
    callLibc('syscall', SYSCALL.restrictSelf, this.descriptor);
  }

  private addRule(path: string, access: bigint): void {
    const descriptor = openSync(path, O_PATH | constants.O_NOFOLLOW);
    try {
      const stats = fstatSync(descriptor);
      const allowed = stats.isDirectory() ? access : access & FILE_ACCESS;
      if (stats.isSymbolicLink() || allowed === 0n) return;
      callLibc('syscall', SYSCALL.addRule, this.descriptor, RULE_PATH_BENEATH, packWords(allowed, BigInt(descriptor)));
    } finally {
      closeSync(descriptor);
    }
  }
}
