// The scan as the controller sees it. Each job gets a thread, which takes secretlint and its memory along when it ends.
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import { GenieError, messageOf } from '../../protocol/errors';
import type { Git } from '../git/run';
import type { Finding, ScanOptions } from './commits';
import type { Range } from './history';
import type { KnownSecret } from './known';
import type { Masked } from './text';
import type { Job } from './thread';

export type { Finding };

const DEADLINE_MINUTES = 10;

/** The secrets and large files that the range's commits add, in files or messages. A scan that can't finish throws. */
export function scanCommits(git: Git, range: Range, options: ScanOptions): Promise<Finding[]> {
  return onThread({ git: git.parts(), range, options });
}

/** Puts `[secret removed]` in the place of each secret. */
export function maskSecrets(text: string, known: KnownSecret[]): Promise<Masked> {
  return onThread({ text, known });
}

async function onThread<T>(job: Job): Promise<T> {
  const isSource = path.extname(__filename) === '.ts';
  const worker = new Worker(path.join(__dirname, isSource ? 'thread.ts' : 'secrets-thread.js'), {
    workerData: job,
    execArgv: isSource ? ['--require', 'tsx/cjs'] : [],
    // With DEBUG set, secretlint would print into the controller's log.
    env: {},
  });
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      const late = (): void => reject(new Error(`It took more than ${DEADLINE_MINUTES} minutes.`));
      timer = setTimeout(late, DEADLINE_MINUTES * 60_000);
      worker.on('message', resolve).on('error', reject);
      worker.on('exit', () => reject(new Error('Its thread ended without an answer.')));
    });
  } catch (error) {
    throw new GenieError('git_failed', `The scan for secrets did not finish. ${messageOf(error)}`);
  } finally {
    clearTimeout(timer);
    void worker.terminate();
  }
}
