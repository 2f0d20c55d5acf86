// An entry keeps its own pack of the objects that its git folder names. No ref leads to them, so no push can send them.
import { constants, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { copyFile, rename } from 'node:fs/promises';
import path from 'node:path';
import { namesIn } from '../../../support/folders';
import { inGitFolder } from '../named';
import { GitError, type Git } from '../run';
import { gitFoldersOf } from '../workspace';

interface Wanted {
  gitDir: string | null;
  ids: string[];
  /** A commit whose history is kept in another way. */
  base: string | null;
}

/** The ids, the index's objects and all that they lead to, less what `base` has. */
export async function objectsBeyond(main: Git, { gitDir, ids, base }: Wanted): Promise<string[]> {
  const revisions = [...ids, ...(base === null ? [] : [`^${base}`, `^${base}^{tree}`])];
  const list = async (git: Git, flags: string[]): Promise<string[]> => {
    const args = ['rev-list', '--objects', '--no-object-names', '--missing=allow-any', ...flags, '--stdin'];
    return (await git.feed(args, revisions.map((line) => `${line}\n`).join(''))).split('\n').filter(Boolean);
  };
  if (gitDir === null) return list(main, []);
  const inside = await inGitFolder(main, gitDir);
  return list(inside, ['--single-worktree', '--indexed-objects']).catch((error: unknown) => {
    // A damaged index or HEAD names nothing that git could find.
    if (error instanceof GitError) return list(main, []);
    throw error;
  });
}

export async function packInto(main: Git, objects: string[], folder: string): Promise<void> {
  const { commonDir } = await gitFoldersOf(main);
  for (const name of ['pack', 'info']) mkdirSync(path.join(folder, name), { recursive: true });
  // Git drafts a pack among its objects and then renames it, which fails across disks.
  const alternates = path.join(folder, 'info/alternates');
  writeFileSync(alternates, `${path.join(commonDir, 'objects')}\n`);
  await (
    await inGitFolder(main, commonDir)
  )
    .with({ GIT_OBJECT_DIRECTORY: folder })
    .feed(['pack-objects', '--quiet', path.join(folder, 'pack/pack')], `${objects.join('\n')}\n`);
  rmSync(alternates);
}

/** Gives the objects back to the repository. */
export async function unpackFrom(folder: string, commonDir: string): Promise<void> {
  const packs = path.join(commonDir, 'objects/pack');
  mkdirSync(packs, { recursive: true });
  const names = namesIn(path.join(folder, 'pack'));
  // Git takes a pack to be whole once its index is there.
  for (const name of ['.pack', '.idx'].flatMap((ending) => names.filter((one) => one.endsWith(ending)))) {
    const [draft, target] = [path.join(packs, `tmp_${name}.genie`), path.join(packs, name)];
    if (existsSync(target)) continue;
    rmSync(draft, { force: true });
    await copyFile(path.join(folder, 'pack', name), draft, constants.COPYFILE_FICLONE);
    await rename(draft, target);
  }
}
