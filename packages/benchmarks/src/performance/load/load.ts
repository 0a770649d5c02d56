import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { JobResult, LoadProfile, Request } from './job.ts';
import { readResourceUsage } from './usage.ts';

const MAX_WORK_SECONDS = 900;
/** The minimum ratio of searches with hits. Empty results are cheaper and would inflate throughput. */
const MIN_HIT_RATIO = 0.5;

export interface Contender {
  name: string;
  request: Request;
  /** Every process that does the gateway's work. */
  pids: number[];
  /** Overrides the run's connection count. */
  connections?: number;
}

export interface Measurement extends Pick<JobResult, 'perSecond' | 'p50Ms' | 'p99Ms'> {
  name: string;
  cpuMicroseconds: number;
  /** The share of replies that the request's `count` matched. */
  countedShare: number;
}

export function computeMedian(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** Each figure's median over some runs of one contender. */
export function computeMedianMeasurement(runs: Measurement[]): Measurement {
  const getMedian = (field: Exclude<keyof Measurement, 'name'>): number => computeMedian(runs.map((run) => run[field]));
  return {
    name: runs[0]?.name ?? '',
    perSecond: getMedian('perSecond'),
    p50Ms: getMedian('p50Ms'),
    p99Ms: getMedian('p99Ms'),
    cpuMicroseconds: getMedian('cpuMicroseconds'),
    countedShare: getMedian('countedShare'),
  };
}

/** Controls the load generator process. Any invalid response fails the run, so errors are never measured. */
export class LoadRunner {
  private readonly generator: ChildProcess;
  private readonly ended = new AbortController();
  readonly rounds: number;
  private readonly seconds: number;

  constructor(dataDirectory: string, { rounds, seconds }: { rounds: number; seconds: number }) {
    this.generator = fork(new URL('./job.worker.ts', import.meta.url), [dataDirectory]);
    this.generator.once('exit', () => this.ended.abort(new Error('The load generator ended')));
    this.rounds = rounds;
    this.seconds = seconds;
  }

  async run({ name, request, pids, connections }: Contender, profile: Partial<LoadProfile>): Promise<Measurement> {
    const before = readResourceUsage(pids).cpuMicroseconds;
    this.generator.send({
      connections: 1,
      seconds: this.seconds,
      ...request,
      ...profile,
      ...(connections && { connections }),
    });
    const [outcome] = (await once(this.generator, 'message', { signal: this.ended.signal })) as [JobResult];
    const { requests, wrong, firstWrong, counted, perSecond, p50Ms, p99Ms } = outcome;
    if (wrong > 0) throw new Error(`${name}: ${wrong} of ${requests} responses were invalid. The first: ${firstWrong}`);
    if (request.count && counted < MIN_HIT_RATIO * requests)
      throw new Error(`${name}: only ${counted} of ${requests} replies had hits`);
    const cpuMicroseconds = (readResourceUsage(pids).cpuMicroseconds - before) / requests;
    return { name, perSecond, p50Ms, p99Ms, cpuMicroseconds, countedShare: counted / requests };
  }

  /** Runs for just as long as `work` does. */
  async runDuring(
    contender: Contender,
    profile: Partial<LoadProfile>,
    work: () => Promise<unknown>,
  ): Promise<Measurement> {
    const running = this.run(contender, { ...profile, seconds: MAX_WORK_SECONDS });
    const [measurement] = await Promise.all([running, work().finally(() => this.generator.send('stop'))]);
    return measurement;
  }

  /** One round to warm up, then interleaved rounds, so that drift in the machine reaches all contenders alike. */
  async compare(contenders: Contender[], profile: Partial<LoadProfile>): Promise<Measurement[]> {
    const runs: Measurement[] = [];
    for (let round = 0; round <= this.rounds; round++) {
      for (const contender of contenders) {
        // V8 shrinks an idle process's heap and drops its compiled code, so each run has a lead-in.
        if (round > 0) await this.run(contender, { ...profile, seconds: (profile.seconds ?? this.seconds) / 2 });
        const run = await this.run(contender, profile);
        if (round > 0) runs.push(run);
      }
    }
    return contenders.map(({ name }) => computeMedianMeasurement(runs.filter((run) => run.name === name)));
  }

  close(): void {
    this.generator.kill();
  }
}
