import { setTimeout as sleep } from 'node:timers/promises';
import { processIdentity, sendSignal } from '../system/processes/table';
import type { Connection } from './connection';
import { isTagged, listPanes, toPane } from './listing';
import type { Command } from './quoting';
import type { Pane } from './types';

const RETRY_DELAYS_MS = [5, 20, 75, 200];

/** tmux can miss a SIGCHLD while it updates utmp. The exit of any other child makes it collect them all. */
export const COLLECT_EXITS: Command = ['run-shell', '-b', 'true'];

/** The tagged panes, each dead one with the cause of its death. */
export async function settledPanes(connection: Connection): Promise<Pane[]> {
  const list = async (): Promise<Pane[]> => (await listPanes(connection)).filter(isTagged).map(toPane);
  let panes = await list();
  for (const delay of RETRY_DELAYS_MS) {
    if (!panes.some(lacksCause)) return panes;
    // Send the signal directly: on a busy machine, the shell of `COLLECT_EXITS` would take longer than these delays.
    const [reply] = await connection.run(['display-message', '-p', '#{pid}']);
    sendSignal(Number(reply?.[0]), 'SIGCHLD');
    await sleep(delay);
    panes = await list();
  }
  // tmux also calls a pane dead whose process only closed its terminal.
  return Promise.all(
    panes.map(async (pane) =>
      lacksCause(pane) && (await processIdentity(pane.pid)) !== null ? { ...pane, dead: false } : pane,
    ),
  );
}

function lacksCause(pane: Pane): boolean {
  return pane.dead && pane.exitCode === null && pane.signal === null;
}
