// Notes when genie itself wrote in a worktree. A file that last changed at such a time is nobody's work.
import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { isFolder, readJson } from '../../../support/files';
import type { Git } from '../run';
import { ownGitFolderOf } from '../workspace';

const FILE = 'genie-times.json';
/** The clock that stamps files can be a tick behind. */
const TICK_MS = 10;

const spans = z.array(z.object({ from: z.number(), to: z.number().nullable() })).default(() => []);
const schema = z.object({ checkedOutAt: z.number().default(0), setups: spans, checks: spans });

export type Times = z.output<typeof schema>;
/** `to` is null while it lasts. */
export type Span = Times['setups'][number];

export function timesIn(gitDir: string | null): Times {
  return (gitDir !== null && schema.safeParse(readJson(path.join(gitDir, FILE))).data) || schema.parse({});
}

export function spanAt(list: Span[], time: number): Span | undefined {
  return list.find(({ from, to }) => time > from && time < (to ?? Infinity));
}

/** Call it when a worktree has been checked out, before anybody can work there. */
export async function noteCheckout(git: Git): Promise<void> {
  const checkedOutAt = Date.now() + 1;
  change(await ownGitFolderOf(git), (times) => (times.checkedOutAt = checkedOutAt));
  await sleep(TICK_MS + 2);
}

/** Call it after a run of the set-up beside which no agent ran. */
export async function noteSetup(git: Git, span: Span): Promise<void> {
  change(await ownGitFolderOf(git), (times) => times.setups.push(span));
}

/** Runs a check in a checkout in which no agent works. */
export async function notingCheck<T>(git: Git, check: () => Promise<T>): Promise<T> {
  const [gitDir, from] = [await ownGitFolderOf(git), Date.now()];
  const end = ({ checks }: Times): void => checks.forEach((span) => (span.to ??= Date.now() + 1));
  change(gitDir, (times) => {
    end(times);
    times.checks.push({ from: from - TICK_MS, to: null });
  });
  try {
    return await check();
  } finally {
    change(gitDir, end);
  }
}

function change(gitDir: string, edit: (times: Times) => unknown): void {
  // The worktree may have been removed meanwhile.
  if (!isFolder(gitDir)) return;
  const times = timesIn(gitDir);
  edit(times);
  const file = path.join(gitDir, FILE);
  // An agent could have put a link there.
  rmSync(file, { force: true });
  writeFileSync(file, JSON.stringify(times), { flag: 'wx' });
}
