import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { GenieError, messageOf } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';

const PATIENCE_MS = 3000;

const WORKER_SOURCE = `
const { parentPort, workerData: regex } = require('node:worker_threads');
parentPort.on('message', (texts) => parentPort.postMessage(texts.map((text) => regex.test(text))));
`;

/** Runs a user's regular expression on a thread of its own, which is ended if it backtracks without end. */
export class RegexWorker {
  private readonly regex: RegExp;
  private worker: Worker | undefined;

  constructor(
    private readonly pattern: string,
    private readonly patienceMs: number = PATIENCE_MS,
  ) {
    try {
      this.regex = new RegExp(pattern, 'm');
    } catch (error) {
      const reason = messageOf(error).split(': ').at(-1) ?? '';
      throw this.refusal(`is not valid: ${reason}. Fix it`);
    }
  }

  /** One call at a time. */
  async test(texts: string[]): Promise<boolean[]> {
    if (texts.length === 0) return [];
    const worker = (this.worker ??= await this.start());
    worker.postMessage(texts);
    try {
      const reply = await once(worker, 'message', { signal: AbortSignal.timeout(this.patienceMs) });
      return reply[0] as boolean[];
    } catch {
      throw this.refusal('is too costly to match. Simplify it (a repeat inside a repeat is the usual cause)');
    }
  }

  async close(): Promise<void> {
    await this.worker?.terminate();
  }

  private async start(): Promise<Worker> {
    const worker = new Worker(WORKER_SOURCE, { eval: true, workerData: this.regex, execArgv: [] });
    // An error that comes after the deadline has no other listener, and would end the controller.
    worker.on('error', () => undefined);
    await once(worker, 'online');
    return worker;
  }

  private refusal(problem: string): GenieError {
    const pattern = oneLine(this.pattern, 80);
    return new GenieError(
      'usage',
      `The regular expression /${pattern}/ ${problem}, or use --search for plain text.`,
    );
  }
}
