// Git looks for a relative `core.hooksPath` in each worktree, and says nothing if it is missing there. So hooks that no
// commit holds, such as those that husky generates, would never run.
import { existsSync, lstatSync, rmSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { oneLine, shellQuote } from '../../../protocol/text';
import { isFolder, isWithin, replaceFileQuickly } from '../../support/files';
import { namesIn } from '../../support/folders';
import { configOf } from './config';
import { digestOf } from './content';
import { REDIRECT_FILE } from './hook-redirect';
import { copyLocal } from './local-files';
import { LocalRecord } from './local-record';
import { ownersCheckouts } from './owners';
import { Git } from './run';
import { gitFoldersOf } from './workspace';

const COMMIT_HOOKS = ['pre-commit', 'pre-merge-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

/** The folder in which git looks for a checkout's hooks. */
export async function hooksFolderOf(git: Git): Promise<string> {
  if (!(await configOf(git)).has('core.hookspath'))
    return path.join((await gitFoldersOf(git)).commonDir, 'hooks');
  return path.resolve(git.cwd, await git.run(['rev-parse', '--git-path', 'hooks']));
}

/** Whether a commit or a merge in this checkout would run a hook. */
export async function hasCommitHooks(git: Git): Promise<boolean> {
  const folder = await hooksFolderOf(git);
  return COMMIT_HOOKS.some((name) => existsSync(path.join(folder, name)));
}

/** Gives the worktree the user's hook files that it lacks. They are never committed. Safe to repeat. */
export async function bringHooks(worktree: Git): Promise<void> {
  const { gitDir, commonDir } = await gitFoldersOf(worktree);
  if (gitDir === commonDir) return;
  const folder = await relativeHooksPath(worktree);
  const redirect = path.join(commonDir, REDIRECT_FILE);
  const leadsOut = folder !== null && /^(\.\.|\.git)(\/|$)/.test(folder);
  const owners = folder === null ? [] : (await ownersCheckouts(worktree)).map(({ top }) => top);
  const owner = owners.find((top) => isFolder(path.join(top, folder ?? '')));
  if (leadsOut && owner !== undefined) {
    replaceFileQuickly(redirect, `[core]\nhooksPath = ${JSON.stringify(path.join(owner, folder))}\n`);
    return;
  }
  rmSync(redirect, { force: true });
  if (folder === null || owner === undefined) return;
  // Husky 9 keeps stubs in `_`, which run the scripts beside that folder.
  const whole = path.basename(folder) === '_' && folder !== '_' ? path.dirname(folder) : folder;
  await copyFolder(new Git(owner, worktree.env), worktree, whole);
}

/** Says so if the settings name a folder of hooks that the worktree still lacks, or if husky is not installed. */
export async function hookWarnings(worktree: Git): Promise<string[]> {
  if (isFolder(path.join(worktree.cwd, '.husky')) && !(await configOf(worktree)).has('core.hookspath')) {
    return [
      "The hooks in .husky run neither in your checkout nor in the worktree, because husky is not installed. Run the project's install in your own checkout, from which genie copies them.",
    ];
  }
  const folder = await relativeHooksPath(worktree);
  const isRedirected = existsSync(path.join((await gitFoldersOf(worktree)).commonDir, REDIRECT_FILE));
  if (folder === null || isRedirected || isFolder(path.join(worktree.cwd, folder))) return [];
  return [
    `No git hooks run in the worktree, because it lacks ${oneLine(folder, 200)}, which core.hooksPath names. Install them in your own checkout, from which genie copies them, or in teams.setup.`,
  ];
}

/** Runs `setUp`, and says so if it changed `core.hooksPath` in the settings that all checkouts share, as husky does. */
export async function watchingHooksPath(main: Git, setUp: () => Promise<unknown>): Promise<string[]> {
  const read = (): Promise<string | null> => main.ask(['config', '--local', 'core.hooksPath']);
  const before = await read();
  await setUp();
  const after = await read();
  if (after === null || after === before) return [];
  const undo = before === null ? '--unset core.hooksPath' : `core.hooksPath ${shellQuote(before)}`;
  return [
    `The set-up has set core.hooksPath to ${oneLine(after, 200)}. Git shares that setting with your own checkout, where any hooks that you had no longer run, and commits may fail. To use the project's hooks, run its install there too. To get yours back, run "git config ${undo}", and give teams.setup a command that installs no hooks, such as 'HUSKY=0 npm ci'.`,
  ];
}

/** As the user has set it. Null unless it is relative. */
async function relativeHooksPath(git: Git): Promise<string | null> {
  if (!(await configOf(git)).has('core.hookspath')) return null;
  const { cwd } = git;
  const listing = await git.ask([
    'config',
    '--type=path',
    '--get-all',
    '--show-origin',
    '-z',
    'core.hooksPath',
  ]);
  const entries = [...(listing ?? '').matchAll(/([^\0]*)\0([^\0]*)\0/g)];
  const folder = entries.filter(([, origin]) => !origin?.endsWith(REDIRECT_FILE)).at(-1)?.[2];
  if (!folder || path.isAbsolute(folder)) return null;
  // The top of the checkout is no folder to copy.
  return path.relative(cwd, path.join(cwd, folder)) === '' ? null : path.normalize(folder).replace(/\/$/, '');
}

async function copyFolder(owner: Git, worktree: Git, named: string): Promise<void> {
  const top = canonical(worktree.cwd);
  const folder = path.relative(top, canonical(path.join(top, named)));
  const missing = namesIn(path.join(owner.cwd, named), { recursive: true }).filter((name) => {
    const target = path.join(top, folder, name);
    return (
      !name.split('/').includes('.git') &&
      !isFolder(path.join(owner.cwd, named, name)) &&
      // A parent folder may be a symbolic link that leads out of the worktree.
      isWithin(top, canonical(path.dirname(target))) &&
      !lstatSync(target, { throwIfNoEntry: false })
    );
  });
  if (missing.length === 0) return;
  // A tracked hook is the commit's to have or to lack.
  const listing = ['--literal-pathspecs', 'ls-files', '-z', '--', folder];
  const tracked = new Set((await Promise.all([owner, worktree].map((git) => git.list(listing)))).flat());
  const record = await LocalRecord.read(worktree);
  for (const name of missing) {
    const file = path.join(folder, name);
    if (tracked.has(file)) continue;
    await copyLocal(path.join(owner.cwd, named, name), path.join(top, file));
    const digest = await digestOf(path.join(top, file));
    if (digest === null) continue;
    record.state.copied[file] = digest;
    record.state.hooks = [...new Set([...record.state.hooks, file])];
  }
  record.save();
}
