// Runs the scan for secrets on a worker thread, so that secretlint's memory is freed when the thread ends.
import { once } from 'node:events';
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { Git } from '../git/run';
import type { Finding, ScanOptions } from './commits';
import type { Range } from './history';
import type { KnownSecret } from './known';
import type { Masked } from './text';
import type { Job } from './thread';

export type { Finding };

const DEADLINE_MINUTES = 10;
/**
 * How long an idle thread is kept. `genie done` masks and then scans, and starting a thread
 * takes longer than either.
 */
const LINGER_MS = 1000;

/** Threads without a job, each with the timer that ends it. */
const idle = new Map<Worker, NodeJS.Timeout>();

/** The secrets and large files that the range's commits add, in files or messages. A scan that can't finish throws. */
export function scanCommits(git: Git, range: Range, options: ScanOptions): Promise<Finding[]> {
  return onThread({ git: git.parts(), range, options });
}

/** Puts `[secret removed]` in the place of each secret. */
export function maskSecrets(text: string, known: KnownSecret[]): Promise<Masked> {
  return onThread({ text, known });
}

async function onThread<T>(job: Job): Promise<T> {
  const worker = take();
  const over = new AbortController();
  const late = new Error(`It took more than ${DEADLINE_MINUTES} minutes.`);
  const timer = setTimeout(() => over.abort(late), DEADLINE_MINUTES * 60_000);
  const ended = (): void => over.abort(new Error('Its thread ended without an answer.'));
  try {
    worker.once('exit', ended).postMessage(job);
    const [result] = (await once(worker, 'message', { signal: over.signal })) as [T];
    worker.off('exit', ended).unref();
    idle.set(worker, setTimeout(() => idle.delete(worker) && void worker.terminate(), LINGER_MS).unref());
    return result;
  } catch (error) {
    const cause = messageOf(error instanceof Error && error.name === 'AbortError' ? error.cause : error);
    void worker.terminate();
    throw new GenieError('git_failed', `The scan for secrets did not finish. ${cause}`);
  } finally {
    clearTimeout(timer);
  }
}

function take(): Worker {
  for (const [worker, timer] of idle) {
    clearTimeout(timer);
    idle.delete(worker);
    worker.ref();
    return worker;
  }
  const isSource = path.extname(__filename) === '.ts';
  return new Worker(path.join(__dirname, isSource ? 'thread.ts' : 'secrets-thread.js'), {
    execArgv: isSource ? ['--require', 'tsx/cjs'] : [],
    // With DEBUG set, secretlint would print into the controller's log.
    env: {},
  });
}
