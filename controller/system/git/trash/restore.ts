// Makes a new worktree from an entry. The entry is only read, and nothing that an agent wrote is run.
import { copyFileSync, mkdirSync, readFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../../protocol/errors';
import type { Restored } from '../../../../protocol/methods/rescue';
import { canonical } from '../../../../protocol/paths';
import { isFolder, isWithin, replaceFileQuickly } from '../../../support/files';
import { namesIn } from '../../../support/folders';
import { commitOf } from '../changes';
import { linkCryptKeys } from '../crypt';
import { inGitFolder, REBASED_BRANCH, STASH_REF } from '../named';
import { Git, NO_HOOKS } from '../run';
import { gitFoldersOf } from '../workspace';
import { checkBranchIsFree } from '../new-worktree';
import { isRepository } from '../worktrees';
import { partsOf, type Entry } from './entries';
import { copyFolder, filesUnder, makeFolder, removeFolder, statOf, textOf, under } from './folders';
import { returnLargeFiles } from './large-files';
import { writeMissing } from './missing';
import { unpackFrom } from './objects';

/** `to` is missing or empty. */
export async function restore(entry: Entry, to: string): Promise<Restored> {
  const { name, workspace } = entry;
  const parts = partsOf(entry.folder);
  const main = new Git(workspace);
  const hasFiles = statOf(parts.files) !== undefined;
  await makeFolder(to);
  if (hasFiles) await copyFolder(parts.files + (isFolder(parts.files) ? '/.' : ''), to);
  const restored: Restored = { name, folder: to, branch: null, notes: [] };
  const { notes } = restored;
  if (entry.lacksSetup) notes.push('What the set-up had installed was not kept. Run the set-up again.');
  const dotGit = path.join(to, '.git');
  // It names a git folder that another worktree may have by now.
  if (statOf(dotGit)?.isFile()) rmSync(dotGit);

  if (!(await isRepository(main))) {
    notes.push(
      `${workspace} is no longer a repository, so this is a plain folder. What git had is in ${entry.folder}.`,
    );
    if (entry.lacksTracked || !hasFiles)
      notes.push('It lacks the committed files, which only the repository has.');
    notes.push('If you have moved the repository, move it back and restore again to get a whole checkout.');
    return restored;
  }
  const { commonDir } = await gitFoldersOf(main);
  await unpackFrom(parts.objects, commonDir);
  await returnLargeFiles(main, parts.largeFiles);
  const branches = await restoreBranches(main, entry, commonDir);
  for (const [was, now] of branches) notes.push(`The branch ${now} is where ${was} was.`);
  if (!statOf(path.join(parts.git, 'HEAD'))) {
    notes.push('The worktree had no git folder left, so this is a plain folder.');
    return restored;
  }

  // It is put together beside the repository's worktrees, so that git never sees half of it.
  const draft = path.join(commonDir, 'genie-restoring', name);
  await removeFolder(path.dirname(draft));
  mkdirSync(path.dirname(draft));
  await copyFolder(parts.git, draft);
  if (statOf(dotGit)) {
    const aside = freePath(`${dotGit}-replaced`);
    renameSync(dotGit, aside);
    notes.push(`Somebody had replaced its .git, which is now ${aside}.`);
  }
  const current = await relink(main, draft, dotGit, branches);
  mkdirSync(path.join(commonDir, 'worktrees'), { recursive: true });
  const gitDir = freePath(path.join(commonDir, 'worktrees', `rescued-${name}`));
  renameSync(draft, gitDir);
  rmdirSync(path.dirname(draft));
  writeFileSync(dotGit, `gitdir: ${gitDir}\n`);
  await relinkSubmodules(main, entry, to, gitDir);
  await linkCryptKeys(main.at(to));

  const inside = await inGitFolder(main, gitDir);
  if (!hasFiles || entry.lacksTracked) await writeMissing(inside, to);
  if (!hasFiles)
    notes.push(
      'Its folder had been deleted, so the files are those that git had staged, before any filter such as LFS.',
    );
  if (statOf(path.join(gitDir, STASH_REF)))
    notes.push(
      `Its sandbox had a stash. There, 'git stash apply ${STASH_REF}' applies it, and 'git reflog ${STASH_REF}' lists older ones.`,
    );
  return { ...restored, branch: current };
}

export function freePath(wanted: string): string {
  let free = wanted;
  for (let number = 2; statOf(free); number++) free = `${wanted}-${number}`;
  return free;
}

/** Each gets a new name, since the old one may have moved, or be wanted by a team. */
async function restoreBranches(main: Git, entry: Entry, commonDir: string): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  for (const { name, tip, isOwn } of entry.branches) {
    if (tip !== null && (await commitOf(main, tip)) === null) continue;
    const branch = await freeBranch(main, `rescued-${entry.name}`, [...names.values()]);
    names.set(name, branch);
    if (tip === null) continue;
    const [log, target] = [partsOf(entry.folder).branchLog, path.join(commonDir, 'logs/refs/heads', branch)];
    if (isOwn && statOf(log) && isFolder(path.dirname(target))) copyFileSync(log, target);
    await main.run(['-c', NO_HOOKS, 'update-ref', '-m', 'genie: restored', `refs/heads/${branch}`, tip, '']);
  }
  return names;
}

async function freeBranch(main: Git, wanted: string, taken: string[]): Promise<string> {
  for (let number = 1; ; number++) {
    const branch = number === 1 ? wanted : `${wanted}-${number}`;
    try {
      await checkBranchIsFree(main, branch);
      if (!taken.includes(branch)) return branch;
    } catch (error) {
      if (!(error instanceof GenieError) || error.code !== 'already_exists') throw error;
    }
  }
}

/** Points a git folder at its new checkout and branch. Gives the branch that is checked out. */
async function relink(
  main: Git,
  gitDir: string,
  dotGit: string,
  branches: Map<string, string>,
): Promise<string | null> {
  for (const [file, stats] of await filesUnder(gitDir)) {
    // Nothing holds these locks any more, and git would write through a link.
    const isStale = file === 'locked' || file.endsWith('.lock');
    const isLink = stats.isSymbolicLink() && !/^(genie-|modules\/)/.test(file);
    if (isStale || isLink) rmSync(under(gitDir, file));
  }
  const write = (file: string, text: string): void =>
    replaceFileQuickly(path.join(gitDir, file), `${text}\n`, 0o644);
  const renamed = (ref: string): string | undefined => branches.get(ref.trim().replace(/^refs\/heads\//, ''));
  write('gitdir', dotGit);
  write('commondir', '../..');
  for (const file of REBASED_BRANCH.filter((one) => statOf(path.join(gitDir, one)))) {
    const branch = renamed(readFileSync(path.join(gitDir, file), 'utf8'));
    if (branch) write(file, `refs/heads/${branch}`);
  }
  const head = /^ref: (.+)/.exec(readFileSync(path.join(gitDir, 'HEAD'), 'utf8'))?.[1];
  if (head === undefined) return null;
  const isInTable = isFolder(path.join(gitDir, 'reftable'));
  const inside = await inGitFolder(main, gitDir);
  const branch = renamed(isInTable ? ((await inside.ask(['symbolic-ref', '--quiet', 'HEAD'])) ?? '') : head);
  if (branch && isInTable) await inside.run(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  else if (branch) write('HEAD', `ref: refs/heads/${branch}`);
  return branch ?? null;
}

/** A submodule's folder and its git folder name each other by paths, and both have moved. */
async function relinkSubmodules(main: Git, entry: Entry, to: string, gitDir: string): Promise<void> {
  if (entry.gitDir === null || namesIn(path.join(gitDir, 'modules')).length === 0) return;
  for (const [file, stats] of await filesUnder(to)) {
    if (!file.endsWith('/.git') || !stats.isFile()) continue;
    const folder = path.dirname(textOf(file));
    const target = readFileSync(under(to, file), 'utf8').replace(/^gitdir: |[\r\n]+$/g, '');
    const former = path.resolve(entry.worktree, folder, target);
    if (!isWithin(path.join(entry.gitDir, 'modules'), former)) continue;
    const module = path.join(gitDir, path.relative(entry.gitDir, former));
    const config = path.join(module, 'config');
    // An agent's link must not lead genie to some other repository's settings.
    if (!statOf(config) || canonical(config) !== config) continue;
    await main.run(['config', '--file', config, 'core.worktree', path.join(to, folder)]);
    rmSync(under(to, file));
    writeFileSync(under(to, file), `gitdir: ${module}\n`);
  }
}
