import { existsSync } from 'node:fs';
import { constants, copyFile, link, mkdir, rename, rm, stat, utimes } from 'node:fs/promises';
import path from 'node:path';
import { systemCodeOf } from '../../../protocol/errors';
import { locateLog } from '../../domain/log-reader';
import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import { namesIn } from '../../support/folders';

const KEPT = 'conversation';

/** Where the agent's transcript is now, among its provider's files. */
function liveTranscript({ transcript, provider }: Agent): string | null {
  return transcript === null ? null : locateLog(transcript, providerOf(provider).logFormat);
}

function keptFile(folder: string, transcript: string): string {
  return path.join(folder, KEPT, path.basename(transcript));
}

export function hasTranscript(agent: Agent, folder: string): boolean {
  const { transcript } = agent;
  return transcript !== null && (liveTranscript(agent) !== null || existsSync(keptFile(folder, transcript)));
}

/** Keeps the current transcript in the agent's private `folder`, since Claude Code deletes its own after 30 days. */
export async function keepTranscript(agent: Agent, folder: string): Promise<void> {
  const live = liveTranscript(agent);
  if (live === null) return;
  const kept = keptFile(folder, live);
  const [original, earlier] = await Promise.all([stat(live), stat(kept).catch(() => null)]);
  if (earlier?.size === original.size && (earlier.ino === original.ino || earlier.dev !== original.dev))
    return;
  await duplicate(live, kept);
  for (const name of namesIn(path.dirname(kept)).filter((other) => other !== path.basename(kept)))
    await rm(path.join(path.dirname(kept), name), { force: true });
}

/** Puts a deleted transcript back, and returns where the provider will find it. Null if there is none. */
export async function restoreTranscript(agent: Agent, folder: string): Promise<string | null> {
  const { transcript } = agent;
  if (transcript === null || !hasTranscript(agent, folder)) return null;
  const live = liveTranscript(agent);
  if (live === null) await duplicate(keptFile(folder, transcript), transcript);
  // Claude Code clears away old transcripts as it starts, going by this time.
  await utimes(live ?? transcript, new Date(), new Date());
  return live ?? transcript;
}

/** A hard link takes no room and grows with its file, but can't cross file systems. */
async function duplicate(from: string, to: string): Promise<void> {
  const draft = `${to}.tmp`;
  await mkdir(path.dirname(to), { recursive: true, mode: 0o700 });
  await rm(draft, { force: true });
  await link(from, draft).catch((error: unknown) => {
    if (!['EXDEV', 'EPERM', 'ENOTSUP'].includes(systemCodeOf(error) ?? '')) throw error;
    return copyFile(from, draft, constants.COPYFILE_FICLONE);
  });
  await rename(draft, to);
}
