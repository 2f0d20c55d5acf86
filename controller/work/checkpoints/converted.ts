// A snapshot has a file's own bytes, and a commit has them as git converts them: with other line endings, or as a pointer of LFS.
import { createHash } from 'node:crypto';
import type { ChangedFile } from '../../../protocol/review';
import { inertGit } from '../../system/git/inert';
import type { Git } from '../../system/git/run';
import type { Repository } from '../../system/git/snapshots/repository';

const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:(\w{64})\n/;
const MAX_POINTER_BYTES = 1024;
const MODIFIED = /:(100\d{3}) (\d+) (\w+) (\w+) M\0([^\0]+)\0/g;

/** The files that differ between the two trees by more than that. It runs none of the repository's filters. */
export async function withoutConverted(
  { top }: Repository,
  git: Git,
  sides: string[],
  files: ChangedFile[],
): Promise<ChangedFile[]> {
  const modified = new Set(
    files.flatMap((file) => (file.change === 'modified' && !file.path.includes('\ufffd') ? file.path : [])),
  );
  if (modified.size === 0) return files;
  const listing = await git.output(['diff-tree', '-r', '-z', '--ignore-submodules', ...sides]);
  const pairs = [...listing.matchAll(MODIFIED)].flatMap(
    ([, was, mode, committed = '', present = '', file = '']) =>
      was === mode && modified.has(file) ? { file, committed, present } : [],
  );
  const names = pairs.map(({ file }) => `"${file.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`);
  const converted = (await inertGit(top).feed(['hash-object', '--stdin-paths'], names.join(''))).split('\n');
  const blobs = pairs.map(({ committed }) => `${committed}\n`).join('');
  const sizes = (await git.feed(['cat-file', '--batch-check=%(objectsize)'], blobs)).split('\n');
  const unchanged = new Set<string>();
  for (const [at, { file, committed, present }] of pairs.entries()) {
    if (
      converted[at] === committed ||
      (Number(sizes[at]) < MAX_POINTER_BYTES && (await pointsTo(git, committed, present)))
    )
      unchanged.add(file);
  }
  return files.filter((file) => !unchanged.has(file.path));
}

async function pointsTo(git: Git, pointer: string, blob: string): Promise<boolean> {
  const digest = POINTER.exec(await git.output(['cat-file', 'blob', pointer]))?.[1];
  if (digest === undefined) return false;
  return (
    createHash('sha256')
      .update(await git.bytes(['cat-file', 'blob', blob]))
      .digest('hex') === digest
  );
}
