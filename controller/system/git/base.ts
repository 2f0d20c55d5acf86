import { GenieError } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import { suggestion } from '../../support/names';
import { unlockRefs } from './locks';
import { GitError, type Git } from './run';

/** Where a new branch starts. */
export interface Base {
  branch: string;
  commit: string;
  warnings: string[];
}

interface Tip {
  commit: string;
  /** When it was committed, in epoch seconds. */
  time: number;
}

/** What the remote said about the branches that we asked for. */
interface Fetched {
  branches: string[];
  defaultBranch: string | undefined;
}

export const FETCH_DEADLINE_MS = 30_000;
const HEADS = 'refs/heads/';
const DEV = 'dev';

/** The branch that was asked for; else `dev` if it is no older than the default branch; else that. Freshly fetched. */
export async function resolveBase(
  git: Git,
  asked: string | undefined,
  deadlineMs = FETCH_DEADLINE_MS,
): Promise<Base> {
  const remote = await remoteOf(git);
  const tracking = `refs/remotes/${remote ?? 'origin'}/`;
  const wanted = remote && asked?.startsWith(`${remote}/`) ? asked.slice(remote.length + 1) : asked;
  if (wanted !== undefined && !(await isBranchName(git, wanted))) throw noSuchBase(git, wanted, []);

  const warnings: string[] = [];
  let fetched: Fetched | undefined;
  try {
    if (remote) fetched = await fetchCandidates(git, remote, wanted, deadlineMs);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    warnings.push(
      `Could not fetch from ${remote ?? ''}, so the local base is used, which may be behind. ${error.message}`,
    );
  }

  const tips = await tipsUnder(git, [HEADS, tracking]);
  if (tips.size === 0) {
    throw new GenieError(
      'invalid_state',
      `${git.cwd} has no commits on any branch yet. Make a first commit, then try again.`,
    );
  }
  const tipOf = (branch: string): Tip | undefined => {
    if (fetched?.branches.includes(branch)) return tips.get(tracking + branch);
    return tips.get(HEADS + branch) ?? (fetched ? undefined : tips.get(tracking + branch));
  };
  const branch = wanted ?? (await usualBase(git, tracking, fetched, tipOf));
  const commit = tipOf(branch)?.commit;
  if (!commit) {
    const known = [...tips.keys()].map((ref) => ref.slice((ref.startsWith(HEADS) ? HEADS : tracking).length));
    throw noSuchBase(
      git,
      branch,
      known.filter((name) => name !== branch),
    );
  }

  const local = tips.get(HEADS + branch)?.commit ?? commit;
  if (local !== commit && (await git.ask(['merge-base', '--is-ancestor', local, commit])) === null) {
    warnings.push(
      `Your ${branch} has commits that are not pushed. The new branch starts from ${remote ?? ''}/${branch}, without them.`,
    );
  }
  return { branch, commit, warnings };
}

export async function remoteOf(git: Git): Promise<string | undefined> {
  const remotes = (await git.run(['remote'])).split('\n').filter(Boolean);
  return remotes.includes('origin') ? 'origin' : remotes[0];
}

export async function isBranchName(git: Git, name: string): Promise<boolean> {
  return !name.includes('\0') && (await git.ask(['check-ref-format', HEADS + name])) !== null;
}

/** Every ref that is, or lies under, one of `prefixes`. */
export async function tipsUnder(git: Git, prefixes: string[]): Promise<Map<string, Tip>> {
  const listing = await git.run([
    'for-each-ref',
    '--format=%(refname) %(objectname) %(committerdate:unix)',
    ...prefixes,
  ]);
  const rows = listing
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '));
  return new Map(rows.map(([ref = '', commit = '', time]) => [ref, { commit, time: Number(time) }]));
}

/** Asks first, since a fetch fails on a missing branch, and the clone may not track the one we need. */
async function fetchCandidates(
  git: Git,
  remote: string,
  wanted: string | undefined,
  deadlineMs: number,
): Promise<Fetched> {
  const candidates = wanted === undefined ? [DEV, 'main', 'master'] : [wanted];
  const refs = candidates.map((branch) => HEADS + branch);
  const listing = await git.run(['ls-remote', '--symref', '--', remote, 'HEAD', ...refs], deadlineMs);
  const listed = listing.split('\n').map((line) => line.split('\t')[1]);
  const defaultBranch = /^ref: refs\/heads\/(\S+)\tHEAD\n[0-9a-f]+\tHEAD$/m.exec(listing)?.[1];
  const branches = candidates.filter((branch) => listed.includes(HEADS + branch));
  if (wanted === undefined && defaultBranch && !branches.includes(defaultBranch))
    branches.push(defaultBranch);
  if (branches.length > 0) {
    const trackingOf = (branch: string): string => `refs/remotes/${remote}/${branch}`;
    await unlockRefs(git, branches.map(trackingOf));
    const refspecs = branches.map((branch) => `+${HEADS}${branch}:${trackingOf(branch)}`);
    const nothingElse = [
      '--no-tags',
      '--no-recurse-submodules',
      '--no-auto-gc',
      '--no-write-fetch-head',
      '--refmap=',
    ];
    await git.run(['fetch', '--quiet', ...nothingElse, '--', remote, ...refspecs], deadlineMs);
  }
  return { branches, defaultBranch };
}

async function usualBase(
  git: Git,
  tracking: string,
  fetched: Fetched | undefined,
  tipOf: (branch: string) => Tip | undefined,
): Promise<string> {
  const target = async (ref: string, prefix: string): Promise<string | undefined> =>
    (await git.ask(['symbolic-ref', '--quiet', ref]))?.slice(prefix.length);
  const remoteDefault = fetched?.defaultBranch ?? (await target(`${tracking}HEAD`, tracking));
  const candidates = [remoteDefault, 'main', 'master', await target('HEAD', HEADS)];
  const defaultBranch = candidates.find((branch) => branch && tipOf(branch)) ?? 'main';
  const dev = tipOf(DEV);
  return dev && dev.time >= (tipOf(defaultBranch)?.time ?? 0) ? DEV : defaultBranch;
}

function noSuchBase(git: Git, branch: string, known: string[]): GenieError {
  return new GenieError(
    'not_found',
    `${git.cwd} has no branch "${oneLine(branch, 100)}" to start from.${suggestion(branch, known)} Name another with --branch or the setting teams.base.`,
  );
}
