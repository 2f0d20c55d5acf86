// Counts the commits that only a worktree's reflog, or the state of an unfinished command, still names.
import type { Move, Named } from './named';
import type { Git } from './run';

export interface Strays {
  /** Those whose files no kept commit has in just that state. */
  strays: number;
  /** Of these, the ones that were left behind, and not replaced by an amend, a rebase or a squash. */
  abandoned: number;
}

interface Keeping {
  /** The branch that goes. */
  branch: string | null;
  baseCommit: string;
  /** Commits that stay or are reported anyway, besides those on other branches, remotes and tags. */
  kept: string[];
}

export async function straysAmong(
  git: Git,
  named: Named,
  { branch, baseCommit, kept }: Keeping,
): Promise<Strays> {
  const known = new Set([baseCommit, ...kept, ...named.stashes]);
  // A stash's log and state name its other parents too, which are left out with it.
  const candidates = named.commits.filter((id) => !known.has(id));
  if (candidates.length === 0) return { strays: 0, abandoned: 0 };
  const refs = [...(branch === null ? [] : [`--exclude=${branch}`]), '--branches', '--remotes', '--tags'];
  const treesOf = async (tips: string[], others: string[], flags: string[]): Promise<Map<string, string>> => {
    const input = [...tips, ...others.map((id) => `^${id}`)].map((line) => `${line}\n`).join('');
    const output = await git.feed(
      ['rev-list', '--ignore-missing', '--format=%T', '--stdin', ...flags],
      input,
    );
    return new Map(
      [...output.matchAll(/^commit (\w+)\n(\w+)$/gm)].map(([, id = '', tree = '']) => [id, tree]),
    );
  };
  const lost = await treesOf(candidates, [...known], ['--not', ...refs]);
  if (lost.size === 0) return { strays: 0, abandoned: 0 };

  const keptTrees = new Set((await treesOf(kept, [baseCommit], [])).values());
  const twins = [...lost].flatMap(([id, tree]) => (keptTrees.has(tree) ? [id] : []));
  const replaced = [...twins, ...named.reflogs.flatMap(replacedIn)];
  const abandoned = await treesOf(candidates, [...known, ...replaced], ['--not', ...refs]);
  return { strays: lost.size - twins.length, abandoned: abandoned.size };
}

/** The commits that an amend or a rebase took the place of. */
function replacedIn(reflog: Move[]): string[] {
  const isRewrite = (subject: string): boolean =>
    /^(commit \(amend\)|(rebase|pull)[^:]* \(\w+\)):/.test(subject);
  return reflog.flatMap(({ subject }, at) => (isRewrite(subject) ? (reflog[at + 1]?.to ?? []) : []));
}
