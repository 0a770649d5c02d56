import { getSystemErrorName } from 'node:util';

type Argument = number | bigint | string | Buffer;

/** The part of `node:ffi` that is used here. */
interface Ffi {
  dlopen(
    path: null,
    signatures: Record<string, { arguments: string[]; return: string }>,
  ): { functions: Record<string, (...args: bigint[]) => bigint> };
  getRawPointer(buffer: Buffer): bigint;
  getInt32(pointer: bigint): number;
}

const ffi = process.getBuiltinModule('node:ffi') as Ffi;
const ARGUMENT_COUNTS = { syscall: 6, prctl: 5, mount: 5, fcntl: 3, capget: 2, capset: 2, execvp: 2, signal: 2 };
const { functions } = ffi.dlopen(null, {
  __errno_location: { arguments: [], return: 'pointer' },
  ...Object.fromEntries(
    Object.entries(ARGUMENT_COUNTS).map(([name, count]) => [
      name,
      { arguments: Array<string>(count).fill('i64'), return: 'i64' },
    ]),
  ),
});
const errnoPointer = functions['__errno_location']!();
/** C code holds only addresses, so the buffers must stay reachable. Both processes that use this make few calls. */
const retainedBuffers: Buffer[] = [];

/** Linux numbers these alike on x64 and arm64. */
export const SYSCALL = { mountSetattr: 442, createRuleset: 444, addRule: 445, restrictSelf: 446 };
export const O_PATH = 0o10_000_000;

export function toMachineWord(value: Argument): bigint {
  if (typeof value === 'number' || typeof value === 'bigint') return BigInt(value);
  const buffer = typeof value === 'string' ? Buffer.from(`${value}\0`) : value;
  retainedBuffers.push(buffer);
  return ffi.getRawPointer(buffer);
}

/** Packs a C struct or array of 64-bit fields. */
export function packWords(...words: bigint[]): Buffer {
  const buffer = Buffer.alloc(words.length * 8);
  words.forEach((word, index) => buffer.writeBigUInt64LE(word, index * 8));
  return buffer;
}

/** Calls a libc function, with 0 for omitted arguments. A result of -1 throws an error whose `code` names errno. */
export function callLibc(name: keyof typeof ARGUMENT_COUNTS, ...args: Argument[]): number {
  const words = Array.from({ length: ARGUMENT_COUNTS[name] }, (_, index) => toMachineWord(args[index] ?? 0));
  const result = Number(BigInt.asIntN(32, functions[name]!(...words)));
  if (result !== -1) return result;
  const code = getSystemErrorName(-ffi.getInt32(errnoPointer));
  throw Object.assign(new Error(`${name} failed with ${code}`), { code });
}
