// Finds the work in a worktree that a commit would leave out without a word.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import type { Stranded } from '../../domain/stranded';
import { isWithin } from '../../support/files';
import { commitOf, newFilesIn } from './changes';
import { mergeHeadsOf } from './commit';
import { startsOf } from './history';
import { filesUnder, ignoredWork, isInToolFolder } from './ignored-work';
import { isPublished, linkedAt, linksIn, type Link } from './links';
import { isUntouched } from './local-files';
import { readyTimeOf } from './ready-mark';
import type { Git } from './run';
import { changeTimeOf, currentRecord } from './setup-output';
import { isUntracked, statusOf } from './status';
import { isCheckout } from './worktrees';

const LITTER = /(\.(pyc|o|class|log|tsbuildinfo)|\.DS_Store)$/;

export interface StrandedSearch {
  /** Git in the main checkout. */
  main: Git;
  /** Commits that are not the work's own. */
  given: string[];
  /** The absolute paths that agents have written with their edit tools. These are work, whatever they look like. */
  written: string[];
}

export async function strandedIn(own: Git, { main, given, written }: StrandedSearch): Promise<Stranded[]> {
  const [record, links, untracked, readyAt] = await Promise.all([
    currentRecord(own),
    linksIn(own),
    newFilesIn(own),
    readyTimeOf(own),
  ]);
  const top = canonical(own.cwd);
  const byHand = written
    .map(canonical)
    .filter((file) => isWithin(top, file) && existsSync(file))
    .map((file) => path.relative(top, file));
  const isNew = async (file: string): Promise<boolean> => {
    const changedAt = changeTimeOf(own, file);
    // A deleted file has no time.
    if (changedAt > 0 && changedAt < readyAt) return false;
    return record.folderOf(file) === undefined && !(await isUntouched(own, record, file));
  };

  const found = untracked
    .filter((file) => file.endsWith('/'))
    .map((file): Stranded => ({ file, kind: 'repository' }));
  const apart = [...links.map(({ folder }) => `${folder}/`), ...found.map(({ file }) => file)];
  for (const file of await ignoredIn(own, { isNew, byHand }, apart)) {
    if (!file.endsWith('/')) found.push({ file, kind: 'ignored' });
    else if (!record.has(file) && (await holdsOwnWork(own.at(path.join(own.cwd, file)))))
      found.push({ file, kind: 'repository' });
  }

  const starts = links.length > 0 ? await startsOfWork(own, given) : [];
  for (const link of links.filter(({ folder }) => !record.has(folder))) {
    const folder = `${link.folder}/`;
    const inside = own.at(path.join(own.cwd, link.folder));
    if (!existsSync(inside.cwd)) continue;
    // A commit takes the submodule as it is checked out.
    const commit = ((await isCheckout(inside)) ? await commitOf(inside, 'HEAD') : null) ?? link.commit;
    const known = await linkedAt(own, starts, link.folder);
    if (!(await isPublished(main, own, { folder: link.folder, commit }, starts))) {
      // `git add` makes a gitlink of any nested repository.
      found.push({ file: folder, kind: known.length > 0 ? 'link' : 'repository' });
      if (known.length === 0) continue;
    }
    const files = await workInSubmodule(own, { folder: link.folder, commit }, { isNew, byHand }, known);
    found.push(...files.map((file): Stranded => ({ file, kind: 'submodule' })));
  }
  return [...new Map(found.toReversed().map((each) => [each.file, each])).values()].reverse();
}

/** The commits that the work builds on, with one that is being merged in. */
async function startsOfWork(own: Git, given: string[]): Promise<string[]> {
  const heads = [await own.run(['rev-parse', 'HEAD']), ...(await mergeHeadsOf(own))];
  return (await Promise.all(heads.map((head) => startsOf(own, head, given)))).flat();
}

/** What tells work from other files. Paths are from the top of the repository in question. */
interface Signs {
  isNew: (file: string) => Promise<boolean>;
  byHand: string[];
}

/** `apart` are the folders of submodules and nested repositories, whose files are not this repository's. */
async function ignoredIn(git: Git, { isNew, byHand }: Signs, apart: string[]): Promise<string[]> {
  const own = byHand.filter((file) => !apart.some((folder) => file.startsWith(folder)));
  const [guessed, listing] = await Promise.all([
    ignoredWork(git, isNew),
    // The exit status is 1 if none is ignored.
    own.length > 0 ? git.feed(['check-ignore', '-z', '--stdin'], own).catch(() => '') : '',
  ]);
  return [...new Set([...listing.split('\0').filter(Boolean), ...guessed])];
}

/** The changed files in a submodule, and its folder if it has commits off its HEAD that are not pushed. */
async function workInSubmodule(outer: Git, link: Link, around: Signs, known: string[]): Promise<string[]> {
  const folder = `${link.folder}/`;
  const git = outer.at(path.join(outer.cwd, link.folder));
  const signs: Signs = {
    isNew: (file) => around.isNew(folder + file),
    byHand: around.byHand.filter((file) => file.startsWith(folder)).map((file) => file.slice(folder.length)),
  };
  const isCheckedOut = await isCheckout(git);
  const links = isCheckedOut ? await linksIn(git) : [];
  const changes = isCheckedOut
    ? await statusOf(git)
    : (await filesUnder(git.cwd, './')).map((file) => ({ status: '??', file: file.slice(2) }));
  const files = isCheckedOut ? [] : [...signs.byHand];
  for (const change of changes.filter(({ file }) => !links.some((inner) => inner.folder === file))) {
    const { file } = change;
    const isLitter = isUntracked(change) && (LITTER.test(file) || isInToolFolder(git.cwd, file));
    if (signs.byHand.includes(file) || (!isLitter && (await signs.isNew(file)))) files.push(file);
  }
  if (isCheckedOut) {
    const apart = links.map((inner) => `${inner.folder}/`);
    files.push(...(await ignoredIn(git, signs, apart)));
    for (const inner of links) files.push(...(await workInSubmodule(git, inner, signs, [])));
    if (await hasUnpushed(git, ['--tags', link.commit, ...known])) files.push('');
  }
  return files.map((file) => folder + file);
}

/** False for a clone that was only made to be read. */
async function holdsOwnWork(git: Git): Promise<boolean> {
  return (await isCheckout(git)) && ((await hasUnpushed(git, [])) || (await statusOf(git)).length > 0);
}

async function hasUnpushed(git: Git, known: string[]): Promise<boolean> {
  const tips = ['--branches', 'HEAD', 'refs/stash'];
  return (
    (await git.run(['rev-list', '-1', '--ignore-missing', ...tips, '--not', '--remotes', ...known, '--'])) !==
    ''
  );
}
