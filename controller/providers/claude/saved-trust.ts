import { existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { rewrite, type SavedTrust } from '../saved-trust';
import { tableAt } from '../settings-file';
import { readSettings } from './user-settings';

/** A holder touches its lock more often than this, so an older one was left by a process that died. */
const STALE_LOCK_MS = 10_000;
const LOCK_DEADLINE_MS = 15_000;
const LOCK_RETRY_MS = 20;

export const savedTrust: SavedTrust = {
  fileOf: (cwd, env) => path.resolve(cwd, env.CLAUDE_CONFIG_DIR ?? env.HOME ?? homedir(), '.claude.json'),

  trusts: (file, folder) =>
    tableAt(readSettings(file).values, 'projects', folder).hasTrustDialogAccepted === true,

  async remove(file, folder) {
    if (!existsSync(file)) return;
    const lock = `${file}.lock`;
    await take(lock);
    try {
      const { values, problem } = readSettings(file);
      if (problem !== undefined) throw new Error(problem);
      const project = tableAt(values, 'projects', folder);
      if (project.hasTrustDialogAccepted !== true) return;
      project.hasTrustDialogAccepted = false;
      rewrite(file, JSON.stringify(values, null, 2));
    } finally {
      rmSync(lock, { recursive: true, force: true });
    }
  },
};

/** Every running Claude Code writes that file, each while it holds this folder. */
async function take(lock: string): Promise<void> {
  const deadline = performance.now() + LOCK_DEADLINE_MS;
  for (;;) {
    try {
      mkdirSync(lock);
      return;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST' || performance.now() > deadline) throw error;
    }
    const touchedAt = statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - touchedAt > STALE_LOCK_MS) rmSync(lock, { recursive: true, force: true });
    else await sleep(LOCK_RETRY_MS);
  }
}
