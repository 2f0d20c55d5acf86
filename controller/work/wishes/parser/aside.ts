import { once } from 'node:events';
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import { KeyedQueue } from '../../../support/serial';
import { locateWish, type LocatedWish } from './parse';

/**
 * A text up to this length is parsed on the main thread: even a contrived one takes about as
 * long as starting a thread.
 */
const MAX_LENGTH_IN_PLACE = 32 * 1024;

/** One thread at a time, since each can take hundreds of megabytes. */
const threads = new KeyedQueue();

/** `locateWish` for the controller: a long text, which can take seconds, is parsed off the main thread. */
export async function locateWishAside(markdown: string): Promise<LocatedWish> {
  if (markdown.length <= MAX_LENGTH_IN_PLACE) return locateWish(markdown);
  return threads.run('', async () => {
    const isSource = path.extname(__filename) === '.ts';
    const worker = new Worker(path.join(__dirname, isSource ? 'thread.ts' : 'wish-thread.js'), {
      workerData: markdown,
      execArgv: isSource ? ['--require', 'tsx/cjs'] : [],
    });
    return (await once(worker, 'message'))[0] as LocatedWish;
  });
}
