import { constants } from 'node:os';
import { callLibc, packWords, toMachineWord } from './syscalls.ts';

const PR_SET_SECCOMP = 22;
const PR_SET_NO_NEW_PRIVS = 38;
const SECCOMP_MODE_FILTER = 2;
const CAPABILITY_VERSION_3 = 0x2008_0522n;
/** CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID, NET_BIND_SERVICE and SYS_CHROOT. */
const RETAINED_CAPABILITIES = [0, 1, 3, 4, 5, 6, 7, 10, 18].reduce((mask, bit) => mask | (1 << bit), 0);

/** Root's other capabilities bypass the sandbox: with PERFMON or SYS_ADMIN it reads any process's environment. */
export function dropPrivileges(): void {
  callLibc('prctl', PR_SET_NO_NEW_PRIVS, 1);
  const header = packWords(CAPABILITY_VERSION_3);
  // The effective, permitted and inheritable sets: first their low 32 bits, then their high 32 bits.
  const sets = Buffer.alloc(24);
  callLibc('capget', header, sets);
  for (const offset of [0, 4, 8]) sets.writeInt32LE(sets.readInt32LE(offset) & RETAINED_CAPABILITIES, offset);
  callLibc('capset', header, sets.fill(0, 12));
}

const BPF = { load: 0x20, jumpIfEqual: 0x15, jumpIfAtLeast: 0x35, return: 0x06 };
const SECCOMP_DATA_OFFSET = { syscall: 0, architecture: 4, firstArgument: 16 };
const SECCOMP_RETURN = { allow: 0x7fff_0000, deny: 0x5_0000 | constants.errno.EACCES };
const X32_SYSCALL_BIT = 0x4000_0000;
const IO_URING_SETUP = 425;
const AF_UNIX = 1;

function encodeInstruction(code: number, operand: number, skipIfTrue = 0, skipIfFalse = 0): bigint {
  return BigInt(code) | (BigInt(skipIfTrue) << 16n) | (BigInt(skipIfFalse) << 24n) | (BigInt(operand) << 32n);
}

/** A seccomp filter covers every protocol, which Landlock's rules for ports do not. io_uring can create sockets too. */
export function denyNetwork(): void {
  const [architecture, socketSyscall] = process.arch === 'x64' ? [0xc000_003e, 41] : [0xc000_00b7, 198];
  const program = [
    encodeInstruction(BPF.load, SECCOMP_DATA_OFFSET.architecture),
    encodeInstruction(BPF.jumpIfEqual, architecture, 0, 7),
    encodeInstruction(BPF.load, SECCOMP_DATA_OFFSET.syscall),
    encodeInstruction(BPF.jumpIfAtLeast, X32_SYSCALL_BIT, 5),
    encodeInstruction(BPF.jumpIfEqual, IO_URING_SETUP, 4),
    encodeInstruction(BPF.jumpIfEqual, socketSyscall, 0, 2),
    encodeInstruction(BPF.load, SECCOMP_DATA_OFFSET.firstArgument),
    encodeInstruction(BPF.jumpIfEqual, AF_UNIX, 0, 1),
    encodeInstruction(BPF.return, SECCOMP_RETURN.allow),
    encodeInstruction(BPF.return, SECCOMP_RETURN.deny),
  ];
  const filter = packWords(BigInt(program.length), toMachineWord(packWords(...program)));
  callLibc('prctl', PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter);
}
