import { globSync, readFileSync } from 'node:fs';

// Linux reports CPU time in ticks of 10 ms, and memory in pages of 4 KiB.
const TICK_MICROSECONDS = 10_000;
const PAGE_MIB = 4 / 1_024;

interface ProcessUsage {
  pid: number;
  parent: number;
  cpuMicroseconds: number;
  residentMiB: number;
}

function readProcess(path: string): ProcessUsage[] {
  try {
    const stat = readFileSync(path, 'latin1');
    const fields = stat
      .slice(stat.lastIndexOf(')') + 2)
      .split(' ')
      .map(Number);
    // User and system time, then the same of the children that have ended.
    const cpuMicroseconds = fields.slice(11, 15).reduce((sum, ticks) => sum + ticks) * TICK_MICROSECONDS;
    return [
      {
        pid: Number.parseInt(stat),
        parent: fields[1] ?? 0,
        cpuMicroseconds,
        residentMiB: (fields[21] ?? 0) * PAGE_MIB,
      },
    ];
  } catch {
    // It ended after the listing.
    return [];
  }
}

/** User and system time, and resident memory, of some processes and all their descendants. */
export function readResourceUsage(pids: number[]): { cpuMicroseconds: number; residentMiB: number } {
  const all = globSync('/proc/[0-9]*/stat').flatMap(readProcess);
  const processTree = new Set(all.filter(({ pid }) => pids.includes(pid)));
  for (const member of processTree) for (const other of all) if (other.parent === member.pid) processTree.add(other);
  const sum = (field: keyof ProcessUsage): number =>
    [...processTree].reduce((total, member) => total + member[field], 0);
  return { cpuMicroseconds: sum('cpuMicroseconds'), residentMiB: sum('residentMiB') };
}
