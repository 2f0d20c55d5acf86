// Makes the snapshot to go back to where other people have committed since. Their commits stay, with their files.
import type { Git } from '../../system/git/run';
import { entriesOf, inputOf } from '../../system/git/snapshots/paths';
import { editIndex, withIndex } from '../../system/git/snapshots/scratch-index';
import type { RepositoryState, Snapshot, SnapshotStore } from '../../system/git/snapshots/store';

/** `commits` are the others', the latest first. The files that they change stay as they are `now`. */
export async function aroundOthers(
  store: SnapshotStore,
  git: Git,
  { now, then }: { now: Snapshot; then: Snapshot },
  commits: string[],
): Promise<Snapshot> {
  const [[head], [outer, ...nested]] = [commits, then.repositories];
  if (head === undefined || !outer) return then;
  const names = [
    'log',
    '--stdin',
    '--no-walk',
    '--first-parent',
    '-m',
    '--root',
    '--no-renames',
    '--name-only',
  ];
  const theirs = new Set(
    entriesOf(await git.bytes([...names, '-z', '--format='], undefined, `${commits.join('\n')}\n`)),
  );
  const tree = await withIndex(store, store.git(), async (scratch) => {
    await scratch.run(['read-tree', then.tree]);
    await takeIn(scratch, then.tree, now.tree, (file) => theirs.has(file));
    return scratch.run(['write-tree', '--missing-ok']);
  });
  const modes = [
    ...then.modes.filter(([file]) => !theirs.has(file)),
    ...now.modes.filter(([file]) => theirs.has(file)),
  ];
  const repositories = [{ ...outer, head, index: await indexAt(store, git, outer, head) }, ...nested];
  return store.write({
    tree,
    prefix: then.prefix,
    usualMode: then.usualMode,
    modes,
    repositories,
    leftOut: then.leftOut,
  });
}

/** The index of that time, with what was committed from then until `head`. */
function indexAt(
  store: SnapshotStore,
  git: Git,
  then: RepositoryState,
  head: string,
): Promise<RepositoryState['index']> {
  const { index, head: earlier } = then;
  return index && earlier !== null
    ? editIndex(store, git, index, (scratch) => takeIn(scratch, earlier, head, () => true))
    : editIndex(store, git, null, (scratch) => scratch.run(['read-tree', head]));
}

/** Applies to an index what differs between two trees, for the chosen files. */
async function takeIn(
  git: Git,
  from: string,
  to: string,
  isChosen: (file: string) => boolean,
): Promise<void> {
  const fields = entriesOf(await git.bytes(['diff-tree', '-r', '-z', '--no-renames', from, to]));
  const lines: string[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [[, mode = '', , object = ''], file = ''] = [fields[at]?.split(' ') ?? [], fields[at + 1]];
    if (isChosen(file)) lines.push(`${mode} ${object}\t${file}`);
  }
  await git.bytes(['update-index', '--replace', '-z', '--index-info'], undefined, inputOf(lines));
}
