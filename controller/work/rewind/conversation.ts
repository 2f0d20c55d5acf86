// The conversation's side of a rewind. It goes on in a copy, so no transcript is ever changed.
import { statSync } from 'node:fs';
import path from 'node:path';
import { locateLog } from '../../domain/log-reader';
import type { LogSpan, PastRewind } from '../../domain/rewinds';
import type { Agent } from '../../entities/agent';
import type { Checkpoint } from '../../entities/checkpoint';
import { providerOf } from '../../providers/providers';

/** Where a checkpoint lies in the conversation. */
export interface Cut {
  /** The log, where it is now, and the bytes of it that stay. Null if there was no conversation yet. */
  log: string | null;
  end: number;
  /** False where the provider can't go on from there, or the log is gone. */
  isResumable: boolean;
}

export async function cutOf(agent: Agent, { transcript, transcriptOffset, turn }: Checkpoint): Promise<Cut> {
  const { copier } = providerOf(agent.provider);
  const log = transcript && placeOf(agent, transcript);
  const start = log && turn !== null ? await copier?.startOfTurn(log, turn) : null;
  const end = start ?? transcriptOffset;
  const isThere = end === 0 || (log !== null && statSync(log).size >= end);
  return { log: log ?? transcript, end, isResumable: copier !== undefined && isThere };
}

/**
 * The agent's conversation from the cut on, with the settings of its `latest` log.
 * Without a turn before the cut, its next launch starts a new one.
 */
export async function continuationOf(
  agent: Agent,
  { log, end }: Cut,
  session: string,
  latest: string | null,
): Promise<Pick<Agent, 'session' | 'transcript'> & Pick<PastRewind, 'copied'>> {
  const settingsFrom = latest && placeOf(agent, latest);
  const copy =
    log && (await providerOf(agent.provider).copier?.copy({ transcript: log, end, session, settingsFrom }));
  if (!copy) return { session: null, transcript: null };
  const { transcript, bytes } = copy;
  return { session, transcript, copied: { name: path.basename(transcript), from: 0, to: bytes } };
}

/** What was undone when the checkpoint was taken, and all that was logged since. `logs` are the agent's, in order. */
export function undoneBy(agent: Agent, logs: string[], { createdAt }: Checkpoint, cut: Cut): LogSpan[] {
  // A log may be known by several paths, as a fork's is.
  const isCut = (log: string): boolean => path.basename(log) === path.basename(cut.log ?? '');
  const first = logs.findIndex(isCut);
  const since = logs.flatMap((named, index): LogSpan[] => {
    const log = placeOf(agent, named);
    if (log === null) return [];
    const { size, mtime } = statSync(log);
    const isLater = first < 0 ? mtime > createdAt : index >= first;
    return isLater ? [{ name: path.basename(log), from: isCut(log) ? cut.end : 0, to: size }] : [];
  });
  const earlier = agent.options.rewinds?.findLast(({ at }) => at < createdAt.getTime());
  return [...(earlier?.undone ?? []), ...since];
}

function placeOf({ provider }: Agent, log: string): string | null {
  return locateLog(log, providerOf(provider).logFormat);
}
