// What travels between hosts: requests as jobs, and news as notifications.
import type { EntityManager } from 'typeorm';
import type { ErrorCode, ErrorDetails } from '../../../protocol/errors';
import type { GenieEvent } from '../../../protocol/events';
import type { Caller } from '../../../protocol/methods/define';

export interface RemoteRequest {
  type: 'request';
  id: string;
  from: string;
  /** The asking controller's process. Once that is gone, nobody waits for the reply. */
  instance: string;
  method: string;
  params: object;
  /** Its `cwd` is a checkout on the host that is asked. */
  caller: Caller;
  /** A calling agent's deny rules, which hold there too. */
  deny: string[];
}

/** `mail` says that rows wait to be taken in. */
export type Job = RemoteRequest | { type: 'mail'; hasChat?: true };

export type Reply =
  { result: unknown } | { error: { code: ErrorCode; message: string; details?: ErrorDetails } };

/** Rows hold the truth: a notice that is lost is made up for by reading them. */
export type Notice =
  | { type: 'event'; event: GenieEvent }
  /** The sender has connected, is leaving, or has changed the list of hosts or checkouts. */
  | { type: 'changed' }
  | { type: 'answered' | 'withdrawn'; id: string };

export function taskOf(host: string): string {
  return `host:${host}`;
}

/** In the caller's transaction. A `queue_name` would serialise badly, so the task's name does the routing. */
export async function addJob(db: EntityManager, host: string, job: Job): Promise<void> {
  await db.query('SELECT 1 FROM graphile_worker.add_job($1, $2::json)', [taskOf(host), JSON.stringify(job)]);
}

/** Under Postgres's 8000 bytes for a notification. */
const PART_LENGTH = 7800;

/** The parts go in one transaction, which keeps them together and in order. */
export function toParts(value: unknown): string[] {
  const text = Buffer.from(JSON.stringify(value)).toString('base64');
  const count = Math.ceil(text.length / PART_LENGTH);
  // Numbered, also because Postgres drops a notification that repeats another.
  return Array.from(
    { length: count },
    (_, at) => `${at + 1} ${count} ${text.slice(at * PART_LENGTH, (at + 1) * PART_LENGTH)}`,
  );
}

/** Takes parts as they arrive, and returns the value at its last one. */
export function partJoiner(): (part: string) => unknown {
  let text = '';
  return (part) => {
    const [number, count, piece = ''] = part.split(' ');
    text = number === '1' ? piece : text + piece;
    return number === count ? (JSON.parse(Buffer.from(text, 'base64').toString()) as unknown) : undefined;
  };
}
