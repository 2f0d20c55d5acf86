// A commit names a submodule's commit by a gitlink. If the submodule's remote lacks that commit, every clone breaks.
import path from 'node:path';
import { FETCH_DEADLINE_MS } from './base';
import { startsOf } from './history';
import { Remotes } from './remotes';
import { GitError, type Git } from './run';
import { withIndexCopy } from './scratch';
import { isCheckout } from './worktrees';

const LINK_MODE = '160000';
const RAW_LINK = /:\d+ 160000 \w+ (\w+) \w+\0([^\0]+)\0/g;

export interface Link {
  folder: string;
  commit: string;
}

/** The gitlinks in the index. */
export async function linksIn(git: Git): Promise<Link[]> {
  const entries = await git.list(['ls-files', '-z', '--stage']);
  const links = entries
    .filter((entry) => entry.startsWith(LINK_MODE))
    .map((entry) => ({ folder: entry.slice(entry.indexOf('\t') + 1), commit: entry.split(' ')[1] ?? '' }));
  // A conflict lists a path once for each side.
  return [...new Map(links.map((link) => [link.folder, link])).values()];
}

/** The submodule's commit in each of these commits that has it. */
export async function linkedAt(git: Git, commits: string[], folder: string): Promise<string[]> {
  const entries = await Promise.all(commits.map((commit) => entryAt(git, commit, folder)));
  return entries.flatMap((entry) => (entry.startsWith(LINK_MODE) ? (entry.split(/\s/)[2] ?? []) : []));
}

/** Whether a clone can get the linked commit. What the commits in `starts` link to is taken to be there. */
export async function isPublished(main: Git, own: Git, link: Link, starts: string[]): Promise<boolean> {
  const known = await linkedAt(own, starts, link.folder);
  if (known.includes(link.commit)) return true;
  for (const outer of [own, main]) {
    const clone = outer.at(path.join(outer.cwd, link.folder));
    if ((await isCheckout(clone)) && (await remoteHas(clone, link.commit, known))) return true;
  }
  return false;
}

/** The gitlinks to unpublished commits that `tip`, or a commit on the way from `except` to it, has brought. */
export async function brokenLinks(
  main: Git,
  own: Git,
  tip: string,
  except: string[],
): Promise<(Link & { isInTip: boolean })[]> {
  const commits = await own.run(['rev-list', tip, '--not', ...except, '--']);
  if (commits === '') return [];
  const flags = ['--stdin', '--root', '-m', '-r', '-z', '--no-commit-id', '--ignore-submodules=none'];
  const changes = await own.feed(['diff-tree', ...flags], `${commits}\n`);
  const links = new Map<string, Link>();
  for (const [, commit = '', folder = ''] of changes.matchAll(RAW_LINK))
    links.set(`${commit} ${folder}`, { folder, commit });
  if (links.size === 0) return [];

  const starts = await startsOf(own, tip, except);
  const broken: (Link & { isInTip: boolean })[] = [];
  for (const link of links.values()) {
    if (await isPublished(main, own, link, starts)) continue;
    broken.push({ ...link, isInTip: (await linkedAt(own, [tip], link.folder)).includes(link.commit) });
  }
  return broken;
}

/** The tree of `tip`, with each of the folders as it was in `starts`, the commits that the work builds on. */
export function treeWithout(git: Git, tip: string, folders: string[], starts: string[]): Promise<string> {
  return withIndexCopy(git, async (scratch) => {
    await scratch.run(['read-tree', tip]);
    await scratch.feed(['update-index', '--force-remove', '-z', '--stdin'], folders);
    const common = await git.run(['merge-base', '--octopus', ...starts]);
    for (const folder of folders) {
      const [first = '', ...later] = await Promise.all(
        [common, ...starts].map((commit) => entryAt(git, commit, folder)),
      );
      // If the work merged in a commit that moved the submodule, that move stays.
      const entries = later.find((each) => each !== first) ?? first;
      await scratch.feed(['update-index', '-z', '--index-info'], entries);
    }
    return scratch.run(['write-tree']);
  });
}

/** What a commit has at or under a path, as `ls-tree -z` lists it. */
function entryAt(git: Git, commit: string, folder: string): Promise<string> {
  return git.with({ GIT_LITERAL_PATHSPECS: '1' }).run(['ls-tree', '-r', '-z', commit, '--', folder]);
}

async function remoteHas(clone: Git, commit: string, known: string[]): Promise<boolean> {
  const remote = (await Remotes.of(clone)).usual()?.via;
  if (
    remote === undefined ||
    (await clone.ask(['rev-parse', '--quiet', '--verify', `${commit}^{commit}`])) === null
  )
    return false;
  const isReached = async (tips: string[], flags: string[]): Promise<boolean> => {
    const excluded = tips.map((tip) => `^${tip}\n`).join('');
    const args = ['rev-list', '-1', '--ignore-missing', '--stdin', commit, '--not', ...flags];
    return (await clone.feed(args, excluded)) === '';
  };
  if (await isReached(known, [`--remotes=${remote}`])) return true;
  // No tracking branch shows a tag, or a push from a clone that tracks a single branch.
  try {
    const listing = await clone.run(['ls-remote', '--', remote], FETCH_DEADLINE_MS);
    return await isReached(listing.match(/^\w+(?=\trefs\/)/gm) ?? [], []);
  } catch (error) {
    if (error instanceof GitError) return false;
    throw error;
  }
}
