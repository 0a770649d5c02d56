// Child process that runs each job from its parent and sends back the result.
import { createHistogram } from 'node:perf_hooks';
import { generateLoad } from '../../shared/load-generator.ts';
import { generateUniqueQueries } from '../corpus/corpus.ts';
import type { Job, JobResult } from './job.ts';
import { openSenders, type Sender } from './senders.ts';

const PLACEHOLDER = /\{(n|third|query|key)\}/g;
const TOOL_ERROR = '"isError":true';

const queries = generateUniqueQueries(process.argv[2] ?? '', 2);
let serial = 0;
let deadline = 0;

function escapeJson(text = ''): string {
  return JSON.stringify(text).slice(1, -1);
}

async function run(job: Job): Promise<JobResult> {
  const senders = await openSenders(job, job.connections);
  const microseconds = createHistogram();
  const counts = { requests: 0, wrong: 0, counted: 0, firstWrong: undefined as string | undefined };
  const started = performance.now();
  deadline = started + job.seconds * 1_000;

  async function sendOne(sender: Sender, dueAt: number): Promise<void> {
    const n = ++serial;
    const fill = (template: string): string =>
      template.replaceAll(PLACEHOLDER, (_match, name) => {
        if (name === 'third') return String(n % 3);
        if (name === 'query')
          return job.queries ? escapeJson(job.queries[n % job.queries.length]) : queries.next().value;
        return name === 'key' ? (job.keys?.[n % job.keys.length] ?? '') : String(n);
      });
    try {
      const response = await sender.send(fill);
      if (!response.includes(fill(job.expect)) || response.includes(TOOL_ERROR)) throw new Error(response);
      if (job.count && response.includes(job.count)) counts.counted++;
    } catch (error) {
      counts.wrong++;
      counts.firstWrong ??= String(error).slice(0, 500);
    }
    microseconds.record(Math.max(1, Math.round((performance.now() - dueAt) * 1_000)));
  }

  counts.requests = await generateLoad(
    senders.map((sender) => (_index, startTime) => sendOne(sender, startTime)),
    {
      perSecond: job.perSecond,
      isDone: (sentCount) => performance.now() >= deadline || sentCount >= (job.requests ?? Infinity),
    },
  );
  const elapsed = (performance.now() - started) / 1_000;
  await Promise.all(senders.map((sender) => sender.close()));
  const [p50Ms, p99Ms] = [microseconds.percentile(50) / 1_000, microseconds.percentile(99) / 1_000];
  return { ...counts, perSecond: counts.requests / elapsed, p50Ms, p99Ms };
}

process.on('message', (job: Job | 'stop') => {
  if (job === 'stop') deadline = 0;
  else void run(job).then((outcome) => process.send?.(outcome));
});
