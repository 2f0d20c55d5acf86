// Whether a team's branch has work of its own, and whether that has reached its base.
import { isAncestor } from './history';
import type { Git } from './run';

const AS_STORED = [
  '--no-ext-diff',
  '--no-textconv',
  '--no-renames',
  '--no-color',
  '--ignore-submodules=none',
];
/** Without context, a patch is the same wherever it is applied. */
const PATCH = [...AS_STORED, '--patch', '--unified=0', '--full-index', '--submodule=short'];
const LOG = ['log', '--no-show-signature', '--format=commit %H'];
const CHANGED_LINE = /^(?!--- |\+\+\+ )[+-][^\n]*/gm;

/** A team's branch, and where it started. */
export interface Offshoot {
  branch: string;
  base: string;
  baseCommit: string;
  wish: string | null;
}

/** The base's local and remote-tracking branches that exist. */
export async function baseRefsOf(git: Git, { base }: Offshoot): Promise<string[]> {
  const refs = [`refs/heads/${base}`, `refs/remotes/*/${base}`, `refs/remotes/${base}`];
  return (await git.run(['for-each-ref', '--format=%(refname)', ...refs])).split('\n').filter(Boolean);
}

/** False for a branch that has stayed where it started, or has only followed its base. */
export async function hasOwnWork(git: Git, offshoot: Offshoot, tip: string): Promise<boolean> {
  const { baseCommit, wish } = offshoot;
  if (await isAncestor(git, tip, baseCommit)) return false;
  // Only genie moves a wish's branch, and never just to follow the base.
  if (wish !== null) return true;
  const bases = await baseRefsOf(git, offshoot);
  if (bases.length === 0) return true;
  const mainline = await git.run(['rev-list', '--first-parent', ...bases, '--not', baseCommit, '--']);
  if (!mainline.includes(tip)) return true;
  // The history can't tell a branch that the base was fast-forwarded to from one that was fast-forwarded to the base.
  const reflog = await git.run([
    'reflog',
    'show',
    '--no-show-signature',
    '--format=%H %gs',
    `refs/heads/${offshoot.branch}`,
    '--',
  ]);
  for (const line of reflog.split('\n').filter(Boolean)) {
    const commit = line.slice(0, line.indexOf(' '));
    if (
      !onlyFollows(line.slice(commit.length + 1), commit, offshoot.base) &&
      (await isAncestor(git, commit, tip))
    )
      return true;
  }
  return false;
}

/** Whether the reflog's entry moved the branch to a commit that was made elsewhere. */
function onlyFollows(subject: string, commit: string, base: string): boolean {
  const merged = /^merge (.+): Fast-forward/.exec(subject)?.[1];
  if (merged !== undefined) return merged.endsWith(base) || /HEAD|@|^[\da-f]{7,}$/.test(merged);
  return (
    /^$|^(branch|reset|fetch)\b|^pull.*: fast-forward/i.test(subject) || subject.endsWith(` onto ${commit}`)
  );
}

/** Whether `base` has all that `tip` changed: by a merge, a fast-forward, a rebase or a squash. */
export async function isMergedInto(git: Git, tip: string, base: string): Promise<boolean> {
  const start = await git.ask(['merge-base', tip, base]);
  if (start === null || start === tip) return start === tip;
  const changedSince = (commit: string): Promise<string[]> =>
    git.list(['diff', ...AS_STORED, '--name-only', '-z', commit, tip, '--']);
  const [files, differing] = await Promise.all([
    changedSince(start),
    changedSince(base).then((all) => new Set(all)),
  ]);
  if (files.length === 0) return false;
  if (!files.some((file) => differing.has(file))) return true;

  // The base has changed those files in other ways too, so look for the work among its commits.
  const patchesUpTo = (end: string): Promise<string> =>
    git
      .with({ GIT_LITERAL_PATHSPECS: '1' })
      .feed(
        [...LOG, ...PATCH, '--no-merges', '--full-history', '--stdin'],
        [`${start}..${end}`, '--', ...files, ''].join('\n'),
      );
  const landed = new Set(await patchIds(git, await patchesUpTo(base)));
  const haveLanded = (ids: string[]): boolean => ids.length > 0 && ids.every((id) => landed.has(id));
  if (landed.size === 0) return false;
  if (haveLanded(await patchIds(git, await git.run(['diff', ...PATCH, start, tip, '--'])))) return true;
  // A rebase drops what a merge commit changed by itself.
  const inMerges = await git.run([...LOG, ...AS_STORED, '--merges', '--cc', `${start}..${tip}`, '--']);
  return !/^diff /m.test(inMerges) && haveLanded(await patchIds(git, await patchesUpTo(tip)));
}

async function patchIds(git: Git, patches: string): Promise<string[]> {
  // Git leaves white space out of an id, though indentation can change what code does.
  const exact = patches.replace(CHANGED_LINE, (line) => line.replace(/\s/g, encodeURIComponent));
  return (await git.feed(['patch-id', '--stable'], `${exact}\n`)).match(/^\w+/gm) ?? [];
}
