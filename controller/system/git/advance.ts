// Moves one of the user's branches forward, together with the checkout that has it.
import { lstatSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { readIfFile } from '../../support/files';
import { commitOf, someOf } from './changes';
import { isBare, linkedWorktrees } from './checkouts';
import { REBASED_BRANCH } from './named';
import { withConfig } from './programs';
import { NO_HOOKS, type Git } from './run';
import { isUnmerged, statusOf } from './status';
import { operationIn, type Operation } from './unfinished';
import { gitFoldersOf, ownGitFolderOf } from './workspace';

/** These name the branches that a rebase will write when it ends. */
const REBASED = [...REBASED_BRANCH, 'rebase-merge/update-refs'];

/**
 * Takes the ref, its commit, the new commit, the files' present tree, and options for git. One shell does it all and
 * holds the output, so that it ends properly even if the controller dies. Git writes the files before the ref, so a
 * failure puts them back.
 */
const FORWARD_ALIAS = `alias.genie-forward=!forward() {
  ref=$1 from=$2 to=$3 held=$4; shift 4
  [ "$(git symbolic-ref -q HEAD) $(git rev-parse HEAD)" = "$ref $from" ] || return 0
  said=$(mktemp) || return 1
  trap 'rm -f "$said"' EXIT
  git "$@" merge --quiet --ff-only --no-overwrite-ignore --no-autostash "$to" >"$said" 2>&1 && return 0
  [ "$(git rev-parse HEAD)" != "$from" ] || git "$@" read-tree -m -u "$to" "$held" >/dev/null 2>&1
  cat "$said" >&2; return 1
}; forward`;

export interface Advance {
  branch: string;
  /** Null if the branch is to be created. */
  from: string | null;
  to: string;
  /** For the reflog. */
  reason: string;
  runsHooks: boolean;
}

interface Ahead {
  files: string[];
  unstaged: string[];
}

/** The command that is unfinished in a checkout, if any. A bisection stands in no merge's way. */
export async function unfinishedIn(git: Git): Promise<Operation | undefined> {
  const operation = operationIn(await ownGitFolderOf(git));
  return operation === null || operation === 'a bisection' ? undefined : operation;
}

/** The checkout that has the branch, or null. Throws if the branch can't be moved now. */
export async function checkoutHolding(git: Git, workspace: string, branch: string): Promise<string | null> {
  const ref = `refs/heads/${branch}`;
  const { commonDir } = await gitFoldersOf(git);
  const holders: string[] = [];
  for (const top of [...(isBare(workspace) ? [] : [workspace]), ...linkedWorktrees(commonDir)]) {
    // Nothing that is asked here starts a program.
    const there = git.unguarded().at(top);
    const folder = await ownGitFolderOf(there);
    const isRebased = REBASED.some((name) => readIfFile(path.join(folder, name)).split('\n').includes(ref));
    if (!isRebased && (await there.ask(['symbolic-ref', '--quiet', 'HEAD'])) !== ref) continue;
    const command = await unfinishedIn(there);
    if (command !== undefined) {
      throw new GenieError(
        'invalid_state',
        `${branch} is in the middle of ${command} in ${top}. Finish or abort that, then try again.`,
      );
    }
    holders.push(top);
  }
  if (holders.length < 2) return holders[0] ?? null;
  throw new GenieError(
    'invalid_state',
    `${branch} is checked out more than once: ${holders.join(', ')}. Switch all but one to another branch.`,
  );
}

/**
 * Throws if moving a checkout between these commits would change anything that is not committed, ignored or not.
 * Gives the uncommitted files that are as `to` has them already, as when a fork has copied them.
 */
export async function checkNothingInTheWay(git: Git, from: string, to: string): Promise<Ahead> {
  const fields = await git.list(['diff', '--raw', '--no-renames', '--no-abbrev', '-z', from, to, '--']);
  const incoming = fields.flatMap((field, at) =>
    at % 2 === 0 ? [{ field, file: fields[at + 1] ?? '' }] : [],
  );
  // Git moves only the pointer of a submodule, and nothing inside it.
  const files = new Set(
    incoming.flatMap(({ field, file }) => (field.startsWith(':160000 160000') ? [] : file)),
  );
  const changed = (await statusOf(git)).filter((change) => isUnmerged(change) || files.has(change.file));
  const occupied = incoming.flatMap(({ field, file }) => (field.endsWith('A') ? occupantOf(git, file) : []));
  const untracked =
    occupied.length === 0
      ? []
      : await git.list(['--literal-pathspecs', 'ls-files', '--others', '-z', '--', ...new Set(occupied)]);
  const uncommitted = new Set([...changed.map(({ file }) => file), ...untracked]);
  // The index holds another version of these.
  const doubled = new Set(changed.flatMap(({ status, file }) => (/^[A-Z]{2}$/.test(status) ? file : [])));
  const ahead = await sameOnDisk(
    git,
    incoming.filter(({ file }) => uncommitted.has(file) && !doubled.has(file)),
  );
  const staged = new Set(changed.flatMap(({ status, file }) => (status.endsWith(' ') ? file : [])));
  const found = [...uncommitted].filter((file) => !ahead.has(file)).sort();
  if (found.length === 0)
    return { files: [...ahead], unstaged: [...ahead].filter((file) => !staged.has(file)) };
  throw new GenieError(
    'unsaved_work',
    `The merge would overwrite uncommitted work in ${git.cwd}: ${someOf(found, 20)}. Nothing was merged. Commit those files or move them away, then try again.`,
    { files: found },
  );
}

/** Which of these lines of `git diff --raw` would change nothing on disk. Links and submodules are not compared. */
async function sameOnDisk(git: Git, incoming: { field: string; file: string }[]): Promise<Set<string>> {
  const gone = incoming.filter(
    ({ field, file }) => field.endsWith('D') && occupantOf(git, file).length === 0,
  );
  const present = incoming.filter(({ field, file }) => {
    const found = occupantOf(git, file)[0] === file && lstatSync(path.join(git.cwd, file));
    return found && found.isFile() && field.split(' ')[1] === (found.mode & 0o100 ? '100755' : '100644');
  });
  const blobs =
    present.length === 0
      ? []
      : (await git.run(['hash-object', '--', ...present.map(({ file }) => file)])).split('\n');
  const same = present.filter(({ field }, at) => field.split(' ')[3] === blobs[at]);
  return new Set([...gone, ...same].map(({ file }) => file));
}

/** What is on disk at a path, or where one of its folders would have to be. */
function occupantOf(git: Git, file: string): string[] {
  let place = '';
  for (const name of file.split('/')) {
    place = path.posix.join(place, name);
    const found = lstatSync(path.join(git.cwd, place), { throwIfNoEntry: false });
    if (!found) return [];
    if (!found.isDirectory()) break;
  }
  return [place];
}

/** False if the branch was no longer at `from`, or no longer in that checkout. */
export async function advanceBranch(git: Git, checkout: string | null, advance: Advance): Promise<boolean> {
  const { branch, from, to, reason, runsHooks } = advance;
  const ref = `refs/heads/${branch}`;
  const options = runsHooks ? [] : ['-c', NO_HOOKS];
  try {
    if (checkout === null || from === null) {
      await git.unguarded().run([...options, 'update-ref', '-m', reason, ref, to, from ?? '']);
      return true;
    }
    const there = withoutMergeOptions(git, branch).with({ GIT_REFLOG_ACTION: reason }).at(checkout);
    // Git takes a file that is as the merge would leave it only if it is staged.
    const { files, unstaged } = await checkNothingInTheWay(there, from, to);
    if (files.length > 0) await there.run([...options, 'update-index', '--add', '--remove', '--', ...files]);
    try {
      const held = files.length > 0 ? await there.run([...options, 'write-tree']) : from;
      await there.run(['-c', FORWARD_ALIAS, 'genie-forward', ref, from, to, held, ...options]);
    } finally {
      // After a merge, this changes nothing.
      if (unstaged.length > 0)
        await there.run([...options, '--literal-pathspecs', 'reset', '-q', '--', ...unstaged]);
    }
  } catch (error) {
    if ((await commitOf(git, ref)) === from) throw error;
  }
  // A hook may have committed on top of it.
  return (await git.run(['for-each-ref', '--contains', to, ref])) !== '';
}

/** The options that the user has set for merges into a branch, such as `--squash`, would spoil a fast-forward. */
function withoutMergeOptions(git: Git, branch: string): Git {
  const { GIT_CONFIG_PARAMETERS = '' } = withConfig({}, [[`branch.${branch}.mergeoptions`, '--ff']]);
  return git.with({ GIT_CONFIG_PARAMETERS });
}
