// Whether a team's branch has work of its own, and whether that has reached its base.
import type { MergeRecord } from '../../entities/team';
import { commitOf } from './changes';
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

interface Ends {
  tip: string;
  base: string;
}

interface Patch {
  id: string;
  commit: string;
}

/** Whether `base` has all that `tip` changed, by one of genie's `merges` or in any other way. */
export async function hasWorkOf(
  git: Git,
  { merges }: { merges: MergeRecord[] | null },
  ends: Ends,
): Promise<boolean> {
  const last = await lastKept(git, merges ?? [], ends);
  if (last?.tip === ends.tip) return true;
  // After a squash, further work counts from there: it may take back a part of what was squashed.
  const isSquashed =
    last && !(await isAncestor(git, last.tip, ends.base)) && !(await isAncestor(git, last.commit, ends.tip));
  const start = await git.ask(['merge-base', ends.tip, ends.base]);
  if (start === null || start === ends.tip) return start === ends.tip;
  return hasChanges(git, isSquashed ? last.tip : start, ends);
}

/** The latest merge of a part of `tip` that `base` has, and has not reverted. */
export async function lastKept(
  git: Git,
  merges: MergeRecord[],
  { tip, base }: Ends,
): Promise<MergeRecord | undefined> {
  // A commit that never reached the base may have been pruned.
  const has = async (end: string, commit: string): Promise<boolean> =>
    (await commitOf(git, commit)) !== null && isAncestor(git, commit, end);
  const landed: MergeRecord[] = [];
  for (const merge of merges)
    if ((await has(base, merge.commit)) && (await has(tip, merge.tip))) landed.push(merge);
  async function stands(merge: MergeRecord): Promise<boolean> {
    // What is in the base's history can't be merged again, whatever became of it.
    if (await isAncestor(git, merge.tip, base)) return true;
    // A squash builds on the earlier ones that stood when it was made.
    for (const { commit } of landed.slice(0, landed.indexOf(merge) + 1))
      if ((await isReverted(git, commit, base)) && !(await isReverted(git, commit, merge.commit)))
        return false;
    return true;
  }
  for (const merge of landed.toReversed()) if (await stands(merge)) return merge;
  return undefined;
}

/** Whether `base` has what changed from `start` to `tip`, by a rebase or a squash. */
async function hasChanges(git: Git, start: string, { tip, base }: Ends): Promise<boolean> {
  const files = await changedBetween(git, start, tip);
  if (files.length === 0 || (await areSame(git, files, start, base))) return false;
  if (await areSame(git, files, tip, base)) return true;

  // The base has changed those files in other ways too, so look for the work among its commits.
  const landed = await patchesIn(git, `${start}..${base}`, files);
  async function haveLanded(patches: Patch[]): Promise<boolean> {
    const copies = patches.flatMap(({ id }) => landed.find((patch) => patch.id === id)?.commit ?? []);
    if (copies.length === 0 || copies.length < patches.length) return false;
    for (const copy of copies) if (await isReverted(git, copy, base, copies)) return false;
    return true;
  }
  if (landed.length === 0) return false;
  if (await haveLanded(await patchBetween(git, start, tip))) return true;
  // A rebase drops what a merge commit changed by itself.
  const inMerges = await git.run([...LOG, ...AS_STORED, '--merges', '--cc', `${start}..${tip}`, '--']);
  return !/^diff /m.test(inMerges) && haveLanded(await patchesIn(git, `${start}..${tip}`, files));
}

/** Whether a later commit of `base` has undone it, and still stands. Those in `own` are part of the same work. */
async function isReverted(git: Git, commit: string, base: string, own: string[] = []): Promise<boolean> {
  const [parent, range] = [`${commit}^`, `${commit}..${base}`];
  const files = await changedBetween(git, parent, commit);
  if (files.length === 0) return false;
  if (own.length < 2 && (await areSame(git, files, parent, base))) return true;
  const [[undoing], later, named] = await Promise.all([
    patchBetween(git, commit, parent),
    patchesIn(git, range, files),
    git.run(['rev-list', '--fixed-strings', `--grep=This reverts commit ${commit}`, range, '--']),
  ]);
  const reverts = later.flatMap((patch) => (patch.id === undoing?.id ? patch.commit : []));
  for (const revert of new Set([...reverts, ...named.split('\n').filter(Boolean)]))
    if (!own.includes(revert) && !(await isReverted(git, revert, base))) return true;
  return false;
}

function changedBetween(git: Git, from: string, to: string): Promise<string[]> {
  return git.list(['diff', ...AS_STORED, '--name-only', '-z', from, to, '--']);
}

async function areSame(git: Git, files: string[], one: string, other: string): Promise<boolean> {
  const differing = new Set(await changedBetween(git, one, other));
  return !files.some((file) => differing.has(file));
}

async function patchBetween(git: Git, from: string, to: string): Promise<Patch[]> {
  return identified(git, await git.run(['diff', ...PATCH, from, to, '--']));
}

/** Newest first. */
async function patchesIn(git: Git, range: string, files: string[]): Promise<Patch[]> {
  const args = [...LOG, ...PATCH, '--no-merges', '--full-history', '--stdin'];
  const input = [range, '--', ...files, ''].join('\n');
  return identified(git, await git.with({ GIT_LITERAL_PATHSPECS: '1' }).feed(args, input));
}

async function identified(git: Git, patches: string): Promise<Patch[]> {
  // Git leaves white space out of an id, though indentation can change what code does.
  const exact = patches.replace(CHANGED_LINE, (line) => line.replace(/\s/g, encodeURIComponent));
  const listing = await git.feed(['patch-id', '--stable'], `${exact}\n`);
  return [...listing.matchAll(/^(\w+) (\w+)/gm)].map(([, id = '', commit = '']) => ({ id, commit }));
}
