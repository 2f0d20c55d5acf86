import { readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { isWithin } from '../../support/files';
import type { Git } from './run';
import { gitFoldersOf } from './workspace';

const GITLINK = /^160000 \w+ \d\t(.+)$/s;

/** Links a worktree whose folder was moved with its repository again. Safe to repeat. */
export async function repairMovedWorktree(main: Git, from: string, to: string): Promise<void> {
  await main.run(['worktree', 'repair', to]);
  await repairSubmodules(main, (await gitFoldersOf(main)).commonDir, from, to);
}

/** Git does not repair these, and links each with its repository by relative paths. */
async function repairSubmodules(main: Git, commonDir: string, from: string, to: string): Promise<void> {
  const entries = (await main.at(to).run(['ls-files', '--stage', '-z'])).split('\0');
  for (const name of entries.flatMap((entry) => GITLINK.exec(entry)?.[1] ?? [])) {
    const [before, after] = [path.join(from, name), path.join(to, name)];
    const link = path.join(after, '.git');
    if (!statSync(link, { throwIfNoEntry: false })?.isFile()) continue;
    const gitDir = canonical(path.resolve(before, readFileSync(link, 'utf8').replace('gitdir:', '').trim()));
    // An agent can write that file, so it must not lead genie to any other.
    if (
      !isWithin(path.join(canonical(commonDir), 'worktrees'), gitDir) ||
      canonical(link) !== path.join(canonical(to), name, '.git')
    )
      continue;
    await main.run(['config', '--file', path.join(gitDir, 'config'), 'core.worktree', after]);
    writeFileSync(link, `gitdir: ${gitDir}\n`);
    await repairSubmodules(main, commonDir, before, after);
  }
}
