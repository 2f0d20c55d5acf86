import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import type { Draft, Drafts } from '../../domain/commits/draft';
import { someOf } from './changes';
import { committing, withAcceptedDraft } from './commit-hooks';
import { configOf } from './config';
import { bringHooks } from './hook-files';
import { unlockWorktree } from './locks';
import type { LocalRecord } from './local-record';
import { NO_HOOKS, type Git } from './run';
import { withIndexCopy } from './scratch';
import { ownWorkIn } from './setup-edits';
import { currentRecord } from './setup-output';
import { givenCommits, stageWork, unstageLocal, type Staging } from './stage';
import { isUnmerged, statusOf } from './status';
import { ownGitFolderOf } from './workspace';

const FALLBACK = { name: 'Genie Teams', email: 'genie@localhost' };
/** Matches conflict markers, except `=======`, which is also how Markdown underlines a heading. */
const MARKER = '^(<{7}|>{7})([[:space:]]|$)';
/** Marks genie's commits in the reflog, and has git write the reflog even if the user has turned it off. */
const AS_GENIE = { GIT_REFLOG_ACTION: 'genie', GIT_CONFIG_PARAMETERS: "'core.logallrefupdates=true'" };

/** The same runner, with a name and an address to commit under where the user has set none. */
export async function gitAsGenie(git: Git): Promise<Git> {
  const variables: Record<string, string> = {};
  const config = await configOf(git);
  for (const [field, value] of Object.entries(FALLBACK)) {
    for (const who of ['author', 'committer']) {
      const name = `GIT_${who}_${field}`.toUpperCase();
      const isSet = ['user', who].some((section) => config.get(`${section}.${field}`)?.trim());
      if (!isSet && !git.env[name] && !(field === 'email' && git.env.EMAIL)) variables[name] = value;
    }
  }
  return git.with(variables);
}

/** What is about to be committed. It has several parents if it concludes a merge. */
export interface Staged {
  tree: string;
  parents: string[];
  files: string[];
}

/** A person's message, or a function that words the commit. That is called only if there is one to make. */
export type Wording = string | ((staged: Staged) => Promise<Drafts>);

export interface CommitOptions {
  /** Untracked paths that stay untracked. */
  leaveOut?: string[];
  /** Sees the commit that would result. If it throws, nothing is committed. */
  vet?: (commit: string) => Promise<void>;
}

/**
 * Commits what is left in a worktree, which also concludes a merge, and returns HEAD. Its tree holds nothing that
 * `.worktreeinclude` or the set-up put there, also if an earlier commit does.
 */
export async function commitAll(git: Git, wording: Wording, options: CommitOptions = {}): Promise<string> {
  await unlockWorktree(git);
  // `git clean` may have removed them.
  await bringHooks(git);
  const [record, changes, head, author] = await Promise.all([
    currentRecord(git),
    statusOf(git),
    headOf(git),
    gitAsGenie(git),
  ]);
  refuseConflicts(
    changes.filter(isUnmerged).map(({ file }) => file),
    'are still unmerged',
  );
  const staging: Staging = { record, own: await ownWorkIn(git, record), changes, leaveOut: options.leaveOut };
  refuseEntangled(staging.own.entangled);
  const tree = await withIndexCopy(git, async (scratch) => {
    await stageWork(scratch, staging);
    const [written, marked] = await Promise.all([scratch.run(['write-tree']), filesWithMarkers(scratch)]);
    refuseConflicts(marked, 'hold conflict markers');
    return written;
  });

  const merging = await mergeHeadsOf(git);
  if (head?.tree === tree && merging.length === 0) {
    await options.vet?.(head.commit);
    if (changes.some(({ status }) => /^[^ ?]/.test(status))) await git.run(['read-tree', '--reset', tree]);
    return head.commit;
  }
  const parents = [...(head ? [head.commit] : []), ...merging];
  const drafts: Drafts =
    typeof wording === 'string'
      ? [{ text: wording, by: 'person' }]
      : await wording({ tree, parents, files: await filesChanged(git, head?.tree, tree) });
  if (options.vet) {
    const flags = ['--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent])];
    await options.vet(await author.feed(['commit-tree', ...flags, tree], `${drafts[0].text}\n`));
  }
  await git.run(['read-tree', '--reset', tree]);
  await withAcceptedDraft(drafts, (draft) => commit(author.with(AS_GENIE), draft));
  const [made = '', madeTree] = (await git.run(['rev-parse', 'HEAD', 'HEAD^{tree}'])).split('\n');
  return madeTree === tree || record.isEmpty ? made : amendAfterHook(author.with(AS_GENIE), record);
}

/** Whether `HEAD --not except` holds a commit, other than a merge, that `commitAll` did not make. */
export async function hasOwnCommits(git: Git, except: string[]): Promise<boolean> {
  const commits = await git.run(['rev-list', '--no-merges', 'HEAD', '--not', ...except, '--']);
  if (commits === '') return false;
  const reflog = await git.run(['reflog', 'show', '--no-show-signature', '--format=%H %gs', 'HEAD', '--']);
  return commits.split('\n').some((id) => !reflog.includes(`${id} ${AS_GENIE.GIT_REFLOG_ACTION}: `));
}

/** Null before the first commit. */
async function headOf(git: Git): Promise<{ commit: string; tree: string } | null> {
  const line = await git.run(['rev-list', '-1', '--format=%T', '--ignore-missing', 'HEAD', '--']);
  const [, commit, tree] = line.split(/\s/);
  return commit && tree ? { commit, tree } : null;
}

function filesChanged(git: Git, before: string | undefined, tree: string): Promise<string[]> {
  const command = before === undefined ? ['ls-tree'] : ['diff-tree', before];
  return git.list([...command, '-r', '--name-only', '-z', tree]);
}

/** The commits of a merge that is under way. */
export async function mergeHeadsOf(git: Git): Promise<string[]> {
  const file = path.join(await ownGitFolderOf(git), 'MERGE_HEAD');
  return existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
}

/** Takes the set-up's edits out of the new commit, where a hook that formats and stages files has put them. */
async function amendAfterHook(git: Git, record: LocalRecord): Promise<string> {
  await unstageLocal(git, { record, own: await ownWorkIn(git, record), changes: [] });
  if ((await git.ask(['diff', '--cached', '--quiet'])) === null) {
    const flags = ['--quiet', '--amend', '--no-edit', '--allow-empty', '--cleanup=whitespace'];
    await git.run(['-c', NO_HOOKS, 'commit', ...flags]);
  }
  return git.run(['rev-parse', 'HEAD']);
}

/** Staged files with conflict markers that none of `givenCommits` has. This also finds markers that were committed. */
async function filesWithMarkers(git: Git): Promise<string[]> {
  const marked = await git.ask(['grep', '--cached', '--no-color', '-lzIE', MARKER]);
  let files = (marked ?? '').split('\0').filter(Boolean);
  for (const other of files.length > 0 ? await givenCommits(git) : []) {
    if (files.length === 0) break;
    const flags = ['--cached', '--name-only', '-z', '--no-textconv', `-G${MARKER}`];
    const differing = await git.list(['diff', ...flags, other, '--']);
    files = files.filter((file) => differing.includes(file));
  }
  return files;
}

function refuseEntangled(files: string[]): void {
  if (files.length === 0) return;
  throw new GenieError(
    'invalid_state',
    `Lines that the set-up wrote have been changed in ${someOf(files, 20)}, and what it wrote is never committed. Put those lines back as they were, or delete them, then try again.`,
    { files },
  );
}

function refuseConflicts(files: string[], fault: string): void {
  if (files.length === 0) return;
  throw new GenieError(
    'conflict_markers',
    `These files ${fault}: ${someOf(files, 20)}. Resolve the conflicts, 'git add' the files, then try again.`,
    { files },
  );
}

function commit(git: Git, draft: Draft): Promise<void> {
  return committing(git, draft, (traced) =>
    traced.feed(['commit', '--quiet', '--cleanup=whitespace', '--file=-'], draft.text),
  );
}
