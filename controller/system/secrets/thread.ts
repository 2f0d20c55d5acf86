// The thread on which `scanCommits` and `maskSecrets` do their jobs, one at a time.
import { parentPort } from 'node:worker_threads';
import { Git } from '../git/run';
import { findInCommits, type ScanOptions } from './commits';
import type { Range } from './history';
import type { KnownSecret } from './known';
import { maskText } from './text';

export type Job =
  | { git: ConstructorParameters<typeof Git>; range: Range; options: ScanOptions }
  | { text: string; known: KnownSecret[] };

// Secretlint's profiler can't be turned off, and slows down with every mark that it keeps, so `mark` is made a no-op.
Object.assign(performance, { mark: () => undefined });

parentPort?.on('message', (job: Job) => {
  const work =
    'text' in job
      ? maskText(job.text, job.known)
      : findInCommits(new Git(...job.git), job.range, job.options);
  void work.then((result) => parentPort?.postMessage(result));
});
