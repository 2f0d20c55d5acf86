// All that a checkout has changed since a commit, with its untracked files and its submodules.
import path from 'node:path';
import type { Diff } from '../../../protocol/checkpoints';
import type { ChangedFile } from '../../../protocol/review';
import { oneLine } from '../../../protocol/text';
import { NO_HOOKS, type Git } from '../../system/git/run';
import { withIndexCopy } from '../../system/git/scratch';
import { gapsOf } from '../../system/git/snapshots/compare';
import { rawPath, shownPath } from '../../system/git/snapshots/paths';
import { nestedAt, repositoryAt } from '../../system/git/snapshots/repository';
import type { SnapshotStore } from '../../system/git/snapshots/store';
import { takeSnapshot } from '../../system/git/snapshots/take';
import { hasSubmodules } from '../../system/git/submodules/declared';
import { changedFiles, parseChanges } from '../review/diff';
import { withoutConverted } from './converted';
import { patchOf, type Comparison, type MayRead } from './patch';

export function wholeDiff(git: Git, base: string, store: SnapshotStore, mayRead: MayRead): Promise<Diff> {
  // `git diff` refreshes the index that it is given.
  return withIndexCopy(git, async (scratch) => {
    const files = await changedFiles(scratch, base);
    const untracked = new Set(await scratch.list(['ls-files', '--others', '--exclude-standard', '-z']));
    // An entry without content or times has git read the file.
    const empty = await scratch.run(['hash-object', '--stdin']);
    const entries = files.flatMap((file) =>
      untracked.has(file.path) ? [`100644 ${empty}\t${file.path}`] : [],
    );
    if (entries.length > 0)
      await scratch.feed(['-c', NO_HOOKS, 'update-index', '--replace', '-z', '--index-info'], entries);
    const inside = hasSubmodules(git)
      ? await compareSubmodules(git.cwd, base, store)
      : { found: [], warnings: [] };
    const own = { git: scratch, sides: ['--no-relative', base], files };
    const diff = await patchOf([own, ...inside.found], mayRead);
    return { folder: git.cwd, ...diff, warnings: [...inside.warnings, ...diff.warnings] };
  });
}

/** Goes by a snapshot, since a git that compared a submodule's files would run filters that an agent may have set. */
async function compareSubmodules(
  top: string,
  base: string,
  store: SnapshotStore,
): Promise<{ found: Comparison[]; warnings: string[] }> {
  const snapshot = await takeSnapshot(store, top);
  const gapOf = gapsOf(snapshot);
  const outer = repositoryAt(top);
  const folders = snapshot.repositories.slice(1).map(({ folder }) => folder);
  const known = [{ repository: outer, commit: base }];
  const [found, warnings]: [Comparison[], string[]] = [[], []];
  for (const raw of folders) {
    const [folder, repository] = [shownPath(raw), nestedAt(outer, raw)];
    const parent = known.findLast((other) => raw.startsWith(other.repository.folder));
    if (!parent || !repository || repository === 'foreign') continue;
    const inner = shownPath(raw.slice(parent.repository.folder.length, -1));
    const commit = await parent.repository.git.ask([
      'rev-parse',
      '-q',
      '--verify',
      `${parent.commit}:${inner}`,
    ]);
    const objects = JSON.stringify(path.join(repository.gitDir, 'objects'));
    const git = store.git().with({ GIT_ALTERNATE_OBJECT_DIRECTORIES: objects });
    const sides = [`${commit ?? ''}^{tree}`, `${snapshot.tree}:${folder}`];
    const trees = await Promise.all(sides.map((side) => git.ask(['rev-parse', '-q', '--verify', side])));
    if (commit === null || trees.includes(null)) {
      warnings.push(
        `The patch leaves out the repository ${oneLine(folder, 200)}, which has no earlier state to compare with.`,
      );
      continue;
    }
    known.push({ repository, commit });
    const isOwn = (file: ChangedFile): boolean => {
      const whole = `${raw}${rawPath(file.path)}`;
      const isDeeper = folders.some((other) => other.length > raw.length && whole.startsWith(other));
      return !isDeeper && !(file.change === 'deleted' && gapOf(whole));
    };
    const entries = await git.list([
      'diff-tree',
      '-r',
      '--name-status',
      '-z',
      '--ignore-submodules',
      ...sides,
    ]);
    const files = await withoutConverted(repository, git, sides, parseChanges(entries).filter(isOwn));
    found.push({ git, sides, folder, files });
  }
  return { found, warnings };
}
