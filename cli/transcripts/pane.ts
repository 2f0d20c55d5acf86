import { setTimeout } from 'node:timers/promises';
import type { Params } from '../../protocol/methods';
import type { Session } from '../session';

const FOLLOW_POLL_MS = 300;
const FOLLOW_LINES = 2000;

export async function printPane(
  { request, out }: Session,
  query: Params<'transcripts/pane'>,
  isReversed: boolean,
): Promise<void> {
  const { agent, lines } = await request('transcripts/pane', query);
  if (isReversed) lines.reverse();
  out.result({ ok: true, ...agent, screen: lines.join('\n') }, () => lines);
}

/** Prints the pane's last `first` lines, then each line that appears, until the agent is killed. */
export async function followPane(
  { request, out }: Session,
  query: Params<'transcripts/pane'>,
  first: number,
): Promise<void> {
  let before: string[] | undefined;
  let name = query.agent;
  while (out.isRead) {
    const last = Math.max(first, FOLLOW_LINES);
    const { agent, lines } = await request('transcripts/pane', {
      ...query,
      agent: name,
      ...(last === Infinity ? { all: true } : { last }),
    });
    if (before && agent.status === 'killed') return;
    for (const line of before ? addedLines(before, lines) : lines.slice(-first))
      out.result({ line }, () => [line]);
    [before, name] = [lines, agent.id];
    await setTimeout(FOLLOW_POLL_MS);
  }
}

/** What a pane has gained. Its old lines may have scrolled out, and the last may have been typed on. */
export function addedLines(before: string[], after: string[]): string[] {
  for (let gone = 0; gone < before.length; gone++) {
    let same = 0;
    while (same < after.length && before[gone + same] === after[same]) same++;
    if (gone + same >= before.length - 1) return after.slice(same);
  }
  return after;
}
