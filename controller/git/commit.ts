import { existsSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../protocol/errors';
import { changesIn, commitOf, isUnmerged, someOf, stageAll, unstageCopied } from './changes';
import { unlockWorktree } from './locks';
import { GitError, type Git } from './run';

const FALLBACK = { name: 'Genie Teams', email: 'genie@localhost' };
const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg'];
/** Not the middle line, which is also how Markdown underlines a heading. */
const MARKER = '^(<{7}|>{7})([[:space:]]|$)';
const MAX_HOOK_OUTPUT = 8000;

/** The same runner, with a name and an address to commit under where the user has set none. */
export async function gitAsGenie(git: Git): Promise<Git> {
  const variables: Record<string, string> = {};
  for (const [field, value] of Object.entries(FALLBACK)) {
    const set = (await git.ask(['config', '--get-regexp', `^(user|author|committer)\\.${field}$`])) ?? '';
    for (const who of ['author', 'committer']) {
      const name = `GIT_${who}_${field}`.toUpperCase();
      const isSet = new RegExp(`^(user|${who})\\.${field} \\S`, 'm').test(set);
      if (!isSet && !git.env[name] && !(field === 'email' && git.env.EMAIL)) variables[name] = value;
    }
  }
  return git.with(variables);
}

export interface CommitOptions {
  /** Untracked paths that stay untracked. */
  leaveOut?: string[];
  /** Sees the commit that would result. If it throws, nothing is committed. */
  vet?: (commit: string) => Promise<void>;
}

/** Commits what is left in a worktree, which also concludes a merge, and returns HEAD. */
export async function commitAll(git: Git, message: string, options: CommitOptions = {}): Promise<string> {
  await unlockWorktree(git);
  const changes = await changesIn(git);
  refuseConflicts(
    changes.filter(isUnmerged).map(({ file }) => file),
    'are still unmerged',
  );
  await unstageCopied(git);
  await stageAll(git, options.leaveOut);
  const isMerging = (await commitOf(git, 'MERGE_HEAD')) !== null;
  refuseConflicts(await filesWithMarkers(git, await givenCommits(git, isMerging)), 'hold conflict markers');
  if (options.vet) {
    const parents = ['-p', 'HEAD', ...(isMerging ? ['-p', 'MERGE_HEAD'] : [])];
    const tree = await git.run(['write-tree']);
    await options.vet(await (await gitAsGenie(git)).feed(['commit-tree', ...parents, tree], message));
  }
  if (isMerging || (await git.ask(['diff', '--cached', '--quiet'])) === null) await commit(git, message);
  return git.run(['rev-parse', 'HEAD']);
}

/** What the work in this worktree started from, and what was merged in. Markers may be committed since, as a resolution. */
async function givenCommits(git: Git, isMerging: boolean): Promise<string[]> {
  if (!(await commitOf(git, 'HEAD'))) return [];
  const visited = await git.run(['reflog', 'show', '--format=%H', 'HEAD', '--']);
  const start = visited === '' ? 'HEAD' : visited.slice(visited.lastIndexOf('\n') + 1);
  const merges = await git.run(['rev-list', '--merges', '--parents', `${start}..HEAD`, '--']);
  const mergedIn = merges.split('\n').flatMap((line) => line.split(' ').slice(2));
  return [start, ...mergedIn, ...(isMerging ? ['MERGE_HEAD'] : [])];
}

/** Staged files that have markers which none of these commits has. */
async function filesWithMarkers(git: Git, commits: string[]): Promise<string[]> {
  const marked = await git.ask(['grep', '--cached', '--no-color', '-lzIE', MARKER]);
  let files = (marked ?? '').split('\0').filter(Boolean);
  for (const other of commits) {
    if (files.length === 0) break;
    const flags = ['--cached', '--name-only', '-z', '--no-textconv', `-G${MARKER}`];
    const differing = await git.list(['diff', ...flags, other, '--']);
    files = files.filter((file) => differing.includes(file));
  }
  return files;
}

function refuseConflicts(files: string[], fault: string): void {
  if (files.length === 0) return;
  throw new GenieError(
    'conflict_markers',
    `These files ${fault}: ${someOf(files, 20)}. Resolve the conflicts, 'git add' the files, then try again.`,
    { files },
  );
}

async function commit(git: Git, message: string): Promise<void> {
  try {
    await (
      await gitAsGenie(git)
    )
      .with({ GIT_REFLOG_ACTION: 'genie' })
      .feed(['commit', '--quiet', '--cleanup=whitespace', '--file=-'], message);
  } catch (error) {
    if (!(error instanceof GitError) || error.run.status !== 1) throw error;
    const hooks = path.resolve(git.cwd, await git.run(['rev-parse', '--git-path', 'hooks']));
    if (!COMMIT_HOOKS.some((hook) => existsSync(path.join(hooks, hook)))) throw error;
    const output = error.run.stderr.trim().slice(-MAX_HOOK_OUTPUT);
    throw new GenieError(
      'commit_hook_failed',
      `A commit hook refused the commit in ${git.cwd}. Fix what it reports, then try again.\n${output}`,
      { output },
    );
  }
}

/** Whether `HEAD --not except` holds a commit, other than a merge, that `commitAll` did not make. */
export async function hasOwnCommits(git: Git, except: string[]): Promise<boolean> {
  const commits = await git.run(['rev-list', '--no-merges', 'HEAD', '--not', ...except, '--']);
  const reflog = await git.run(['reflog', 'show', '--format=%H %gs', 'HEAD', '--']);
  return commits.split('\n').some((id) => id !== '' && !reflog.includes(`${id} genie: `));
}
