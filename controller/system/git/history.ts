// Questions about a branch's history, and squashing for a history that must not be published.
import type { Git } from './run';

export async function isAncestor(git: Git, commit: string, of: string): Promise<boolean> {
  return (await git.ask(['merge-base', '--is-ancestor', commit, of])) !== null;
}

/** Whether `commit` has changed nothing since it parted from `other`. */
export async function changesNothing(git: Git, other: string, commit: string): Promise<boolean> {
  const plain = ['--no-ext-diff', '--no-textconv', '--ignore-submodules=none'];
  return (await git.ask(['diff', '--quiet', ...plain, `${other}...${commit}`, '--'])) !== null;
}

/** A commit with the files of `source`, on no branch. It is signed if the user's commits are. */
export async function commitFilesOf(
  git: Git,
  source: string,
  parents: string[],
  message: string,
): Promise<string> {
  const isSigned = (await git.ask(['config', '--type=bool', 'commit.gpgSign'])) === 'true';
  const flags = [...(isSigned ? ['-S'] : []), ...parents.flatMap((parent) => ['-p', parent])];
  return git.feed(['commit-tree', ...flags, `${source}^{tree}`], `${message}\n`);
}

/** The newest commits of `except` that `tip` builds on, or has merged in. */
export async function startsOf(git: Git, tip: string, except: string[]): Promise<string[]> {
  const listing = await git.run(['rev-list', '--boundary', tip, '--not', ...except, '--']);
  const boundary = listing.match(/(?<=^-)\w+/gm) ?? (listing === '' ? [tip] : []);
  return boundary.length < 2
    ? boundary
    : (await git.run(['merge-base', '--independent', ...boundary])).split('\n');
}

/** Whether no commit that `tip` has beyond `except` changes a file, as with a clean merge or an empty commit. */
export async function onlyMerges(git: Git, tip: string, except: string[]): Promise<boolean> {
  const commits = `${await git.run(['rev-list', tip, '--not', ...except, '--'])}\n`;
  const shows = async (flag: string): Promise<boolean> =>
    (await git.feed(['diff-tree', '--stdin', '--root', '-r', '--no-commit-id', flag], commits)).trim() !== '';
  // For a merge, only the combined patch (`--cc`) tells a resolved conflict from two clean changes to one file.
  return !(await shows('--name-only')) && !(await shows('--cc'));
}

/**
 * Squashes the commits that `tip` has and `except` lacks into one. Commits of `except` that
 * they merged stay its parents. It has the files of `files`, a commit or a tree.
 */
export async function squashed(
  git: Git,
  tip: string,
  except: string[],
  message: string,
  files = tip,
): Promise<string> {
  return commitFilesOf(git, files, await startsOf(git, tip, except), message);
}
