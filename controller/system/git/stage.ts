// Fills an index with the work in a worktree, and with nothing that genie put there.
import path from 'node:path';
import { digestOf, readContent } from './content';
import type { LocalRecord } from './local-record';
import type { Git } from './run';
import { stageContents } from './scratch';
import type { OwnWork } from './setup-edits';
import { isUntracked, type Change } from './status';

export interface Staging {
  record: LocalRecord;
  own: OwnWork;
  /** The worktree's complete, unfiltered status. */
  changes: Change[];
  /** Untracked paths that must stay untracked. */
  leaveOut?: string[];
}

/** The commit that this worktree started from, and the commits that were merged into it since. */
export async function givenCommits(git: Git): Promise<string[]> {
  const resolve = (name: string): Promise<string | null> =>
    git.ask(['rev-parse', '--quiet', '--verify', name]);
  const [head, merging] = await Promise.all([resolve('HEAD'), resolve('MERGE_HEAD')]);
  if (!head) return [];
  const visited = await git.run(['reflog', 'show', '--format=%H', 'HEAD', '--']);
  const start = visited === '' ? 'HEAD' : visited.slice(visited.lastIndexOf('\n') + 1);
  const merges = await git.run(['rev-list', '--merges', '--parents', `${start}..HEAD`, '--']);
  const mergedIn = merges.split('\n').flatMap((line) => line.split(' ').slice(2));
  return [start, ...mergedIn, ...(merging ? [merging] : [])];
}

/** Takes copied and generated files, and the set-up's edits, out of the index. Returns the files that it removed. */
export async function unstageLocal(
  git: Git,
  { record, own, changes, leaveOut }: Staging,
): Promise<Set<string>> {
  if (record.isEmpty) return new Set();
  const indexed = new Set(await git.list(['ls-files', '-z']));
  const adopted = new Set(record.state.adopted);
  const local = new Set([...indexed].filter((file) => record.has(file) && !adopted.has(file)));
  if (local.size > 0) {
    for (const file of await mergedInOf(git, record, local)) local.delete(file);
    await git.feed(['update-index', '--force-remove', '-z', '--stdin'], [...local]);
  }
  const isKept = keeperOf(leaveOut);
  const fresh = new Set(
    changes.filter((change) => isUntracked(change) && isKept(change.file)).map(({ file }) => file),
  );
  const contents = new Map(own.contents);
  for (const file of own.contents.keys()) {
    // An untracked file stays out if it is ignored or left out.
    if (!indexed.has(file) && !fresh.has(file) && (await readContent(path.join(git.cwd, file))))
      contents.delete(file);
  }
  await stageContents(git, contents);
  return local;
}

/** Stages all work, but no repository inside the worktree, whose commits nobody else has. */
export async function stageWork(git: Git, staging: Staging): Promise<void> {
  const { record, own, changes, leaveOut } = staging;
  const local = await unstageLocal(git, staging);
  const isKept = keeperOf(leaveOut);
  const work = changes.filter((change) => {
    const { status, file } = change;
    if (status.endsWith(' ') || local.has(file) || own.contents.has(file)) return false;
    return !isUntracked(change) || (!file.endsWith('/') && !record.has(file) && isKept(file));
  });
  // Files are staged by name, not by pattern: git tries every pattern on every file, and there may be thousands.
  const named = work.filter(({ file }) => !file.includes('\ufffd'));
  const run = async (args: string[], files: string[]): Promise<void> => {
    if (files.length > 0) await git.feed(args, files);
  };
  await run(
    ['update-index', '--force-remove', '-z', '--stdin'],
    named.filter(({ status }) => /^[^U]D$/.test(status)).map(({ file }) => file),
  );
  await run(
    ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'],
    named.filter(({ status }) => !/^[^U]D$/.test(status)).map(({ file }) => file),
  );
  // A name that is not UTF-8 can only be given as a pattern.
  await run(
    ['add', '--all', '--pathspec-from-file=-', '--pathspec-file-nul'],
    work
      .filter(({ file }) => file.includes('\ufffd'))
      .map(({ file }) => `:(glob)${file.replace(/[\\*?[]/g, '\\$&').replace(/\ufffd+/g, '?*')}`),
  );
}

function keeperOf(leaveOut: string[] = []): (file: string) => boolean {
  const left = new Set(leaveOut);
  const folders = leaveOut.filter((entry) => entry.endsWith('/'));
  return (file) => !left.has(file) && !folders.some((folder) => file.startsWith(folder));
}

/** Those of `files` that now belong to the repository, because a merge that an agent made brought them in. */
async function mergedInOf(git: Git, record: LocalRecord, files: Set<string>): Promise<string[]> {
  const found: string[] = [];
  for (const commit of await givenCommits(git)) {
    for (const file of await git.list(['ls-tree', '-r', '-z', '--name-only', commit])) {
      // A copied file that is unchanged does not count: the agent committed it on a branch of its own.
      if (files.has(file) && (await digestOf(path.join(git.cwd, file))) !== record.state.copied[file])
        found.push(file);
    }
  }
  return found;
}
