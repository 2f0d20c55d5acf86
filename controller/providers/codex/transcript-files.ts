import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import path from 'node:path';
import { namesIn } from '../../support/folders';
import type { StoredLog } from '../stored-conversations';

const ROLLOUT_NAME = /^rollout-(\d{4})-(\d\d)-(\d\d)T\d\d-\d\d-\d\d-([\da-f-]{36}).*\.jsonl$/;
const ARCHIVE = 'archived_sessions';
const HEAD_BYTES = 2048;

/** For each rollout seen, the conversation that it is a subagent of. A rollout's first line never changes. */
const roots = new Map<string, string | null>();

interface Rollout {
  home: string;
  /** `YYYY/MM/DD` */
  day: string;
  thread: string;
}

function describe(file: string): Rollout | null {
  const [, year, month, day, thread] = ROLLOUT_NAME.exec(path.basename(file)) ?? [];
  if (!thread) return null;
  const folder = path.dirname(file);
  const home = path.resolve(folder, path.basename(folder) === ARCHIVE ? '..' : '../../../..');
  return { home, day: `${year ?? ''}/${month ?? ''}/${day ?? ''}`, thread };
}

/** `codex archive` moves a rollout to a flat folder, and `codex unarchive` moves it back. */
export function relocate(file: string): string | null {
  const rollout = describe(file);
  if (!rollout) return null;
  const candidates = [ARCHIVE, `sessions/${rollout.day}`].map((folder) =>
    path.join(rollout.home, folder, path.basename(file)),
  );
  return candidates.find((candidate) => candidate !== file && existsSync(candidate)) ?? null;
}

/** Where Codex finds the rollout of `thread`, if that began when this one did. */
export function rolloutBeside(file: string, thread: string): string | null {
  const rollout = describe(file);
  if (!rollout) return null;
  const [stamp = ''] = path.basename(file).split(rollout.thread);
  return path.join(rollout.home, 'sessions', rollout.day, `${stamp}${thread}.jsonl`);
}

/** All that are neither archived nor compressed, oldest first. */
export function rolloutsIn(home: string): StoredLog[] {
  return dayFolders(path.join(home, 'sessions'), '').flatMap((folder) =>
    namesIn(folder).flatMap((name) => {
      const session = ROLLOUT_NAME.exec(name)?.[4];
      return session ? [{ session, file: path.join(folder, name) }] : [];
    }),
  );
}

/** A subagent's rollout lies among all the others, filed under the day on which it began. */
export function subagentLogs(file: string): string[] {
  const rollout = describe(file);
  if (!rollout) return [];
  const folders = [
    ...dayFolders(path.join(rollout.home, 'sessions'), rollout.day),
    path.join(rollout.home, ARCHIVE),
  ];
  return folders
    .flatMap((folder) => namesIn(folder).map((name) => path.join(folder, name)))
    .filter((other) => (describe(other)?.day ?? '') >= rollout.day && rootOf(other) === rollout.thread);
}

function dayFolders(sessions: string, firstDay: string): string[] {
  const descend = (parents: string[]): string[] =>
    parents
      .flatMap((parent) => namesIn(path.join(sessions, parent)).map((name) => path.join(parent, name)))
      .filter((folder) => folder >= firstDay.slice(0, folder.length));
  return descend(descend(descend(['']))).map((day) => path.join(sessions, day));
}

function rootOf(file: string): string | null {
  const known = roots.get(file);
  if (known !== undefined) return known;
  const head = readHead(file);
  const root = head.includes('"parent_thread_id":"')
    ? (/"session_id":"([^"]+)"/.exec(head)?.[1] ?? null)
    : null;
  if (head.length === HEAD_BYTES || head.includes('\n')) roots.set(file, root);
  return root;
}

function readHead(file: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    const buffer = Buffer.alloc(HEAD_BYTES);
    return buffer.toString('latin1', 0, readSync(descriptor, buffer));
  } catch {
    return '';
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
