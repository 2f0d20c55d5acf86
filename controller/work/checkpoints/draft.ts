import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { digest } from '../../../protocol/paths';
import type { Agent } from '../../entities/agent';
import type { Checkpoint } from '../../entities/checkpoint';
import { notableGaps } from '../../system/git/snapshots/compare';
import { headIn, type Snapshot } from '../../system/git/snapshots/store';

/** The agents of a repository share a store, since most of their files are the same. */
export function storeNameOf({ workspace }: Pick<Agent, 'workspace'>): string {
  return digest(workspace);
}

/** A checkpoint of the conversation as it stands now, without files. */
export function draftOf(
  agent: Agent,
  { session, transcript }: Pick<Agent, 'session' | 'transcript'> = agent,
): Omit<Checkpoint, 'position'> {
  return {
    id: randomUUID(),
    agentId: agent.id,
    createdAt: new Date(),
    prompt: { text: '', messageId: null },
    reason: null,
    session,
    transcript,
    transcriptOffset: transcript === null ? 0 : (statSync(transcript, { throwIfNoEntry: false })?.size ?? 0),
    turn: null,
    store: storeNameOf(agent),
    snapshot: null,
    missed: null,
    head: null,
    branch: null,
    leftOut: [],
    isOpen: false,
    endSnapshot: null,
    changes: [],
  };
}

export function savedAs(
  snapshot: Snapshot,
): Pick<Checkpoint, 'snapshot' | 'missed' | 'head' | 'branch' | 'leftOut'> {
  return { snapshot: snapshot.id, missed: null, ...headIn(snapshot), leftOut: notableGaps(snapshot) };
}
