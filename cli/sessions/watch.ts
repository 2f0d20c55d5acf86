import { InvalidArgumentError } from 'commander';
import { controllerLost } from '../../protocol/client';
import { atHost } from '../../protocol/hosts';
import { VERSIONED, WATCH_STATES, type SessionEvent, type WatchState } from '../../protocol/sessions';
import { oneLine } from '../../protocol/text';
import type { Line } from '../output';
import type { Session } from '../session';

const HEARTBEAT_MS = 30_000;

export function stateList(given: string): WatchState[] {
  return given.split(',').map((word) => {
    const state = WATCH_STATES.find((known) => known === word.trim().toLowerCase());
    if (!state) throw new InvalidArgumentError(`Use any of: ${WATCH_STATES.join(', ')}.`);
    return state;
  });
}

/** Prints events until Ctrl-C, or until the reader or the controller goes away. */
export async function watch(
  session: Session,
  states: WatchState[] | undefined,
  snapshot: boolean,
): Promise<void> {
  const { out } = session;
  process.once('SIGINT', () => process.exit(0));
  const print = (value: object, lines: Line[]): void => {
    out.result({ ...value, ...VERSIONED }, () => lines);
    if (!out.isRead) process.exit(0);
  };
  const heartbeat = setInterval(
    () => out.json && out.result({ heartbeat: true }, () => []),
    HEARTBEAT_MS,
  ).unref();
  const client = await session.connect();
  client.onEvent((event) => {
    if (event.type !== 'session') return;
    heartbeat.refresh();
    print(event.session, [eventLine(event.session)]);
  });
  await client.request('sessions/watch', { states, snapshot });
  await client.closed;
  throw controllerLost();
}

function eventLine({ link, status, prompt, evidence, ...session }: SessionEvent): string {
  return [
    link,
    status.padEnd('needs-you'.length),
    titleOf(session),
    oneLine(prompt?.text ?? evidence ?? '', 120),
  ]
    .join('  ')
    .trimEnd();
}

export function titleOf({ title, host }: { title: string; host?: string }): string {
  return host ? atHost(title, host) : title;
}
