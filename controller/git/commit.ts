import { existsSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../protocol/errors';
import { changesIn, commitOf, isUnmerged, someOf, stage, unstageCopied } from './changes';
import { GitError, type Git } from './run';

const FALLBACK = { name: 'Genie Teams', email: 'genie@localhost' };
const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg'];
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

/** Commits what is left in a worktree, which also concludes a merge, and returns HEAD. */
export async function commitAll(git: Git, message: string): Promise<string> {
  const changes = await changesIn(git);
  refuseConflicts(
    changes.filter(isUnmerged).map(({ file }) => file),
    'are still unmerged',
  );
  await unstageCopied(git);
  // A repository inside the worktree would be committed as a link to commits that nobody else has.
  const files = changes.map(({ file }) => file).filter((file) => !file.endsWith('/'));
  await stage(git, files);
  const isMerging = (await commitOf(git, 'MERGE_HEAD')) !== null;
  refuseConflicts(
    await filesWithMarkers(git, await lastCleanCommit(git, isMerging)),
    'hold conflict markers',
  );
  if (isMerging || (await git.ask(['diff', '--cached', '--quiet'])) === null) await commit(git, message);
  return git.run(['rev-parse', 'HEAD']);
}

/** Markers may be committed already, as the resolution of a merge; so the search starts before the latest one. */
async function lastCleanCommit(git: Git, isMerging: boolean): Promise<string[]> {
  const made = await git.ask(['reflog', 'show', '--format=%H', 'HEAD', '--']).catch(() => null);
  const start = made?.split('\n').at(-1);
  const since = start ? [`${start}..HEAD`] : ['HEAD^!'];
  const merges = await git
    .run(['rev-list', '--merges', '--first-parent', '--parents', ...since, '--'])
    .catch(() => '');
  const parents = merges
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' ').slice(1));
  const before = parents.length > 0 ? [parents.at(-1)?.[0], ...parents.map((pair) => pair[1])] : ['HEAD'];
  return [...before, isMerging ? 'MERGE_HEAD' : undefined].filter((name) => name !== undefined);
}

/** Staged files that have markers which none of these commits has. */
async function filesWithMarkers(git: Git, commits: string[]): Promise<string[]> {
  if (!(await commitOf(git, 'HEAD'))) return [];
  let files: string[] | undefined;
  for (const other of commits) {
    // The middle line alone is also how Markdown underlines a heading.
    const flags = [
      '--cached',
      '--name-only',
      '-z',
      '--no-textconv',
      '--diff-filter=d',
      '-G^(<{7}|>{7})( |$)',
    ];
    const differing = await git.list(['diff', ...flags, other, '--']);
    files = (files ?? differing).filter((file) => differing.includes(file));
    if (files.length === 0) return [];
  }
  const search = [
    '--literal-pathspecs',
    'grep',
    '--cached',
    '-lzIE',
    '^(<{7}|>{7})( |$)',
    '--',
    ...(files ?? []),
  ];
  return ((await git.ask(search)) ?? '').split('\0').filter(Boolean);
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
    await (await gitAsGenie(git)).feed(['commit', '--quiet', '--cleanup=whitespace', '--file=-'], message);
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
