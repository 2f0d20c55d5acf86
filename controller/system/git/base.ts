import { GenieError } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import type { RemoteId } from '../../entities/team';
import { suggestion } from '../../support/names';
import { isAncestor } from './history';
import { idOf, Remotes, type Remote } from './remotes';
import { GitError, type Git } from './run';
import { fetchBranches, reaching } from './transfer';

/** Where a new branch starts. */
export interface Base {
  branch: string;
  commit: string;
  /** The remote that the commit came from. Null for a local branch. */
  remote: RemoteId | null;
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
  const remotes = await Remotes.of(git);
  const { remote: named, branch: wanted } = asked === undefined ? {} : remotes.split(asked);
  if (wanted !== undefined && !(await isBranchName(git, wanted))) throw noSuchBase(git, wanted, []);

  const sources = named ? [named] : await remotes.sourcesOf(wanted);
  const { remote, fetched, failure } = await fetchFirst(git, sources, wanted, deadlineMs);
  const tracking = `refs/remotes/${remote?.name ?? 'origin'}/`;
  const tips = await tipsUnder(git, [HEADS, tracking]);
  if (tips.size === 0) {
    throw new GenieError(
      'invalid_state',
      `${git.cwd} has no commits on any branch yet. Make a first commit, then try again.`,
    );
  }
  const tipOf = (branch: string): Tip | undefined => {
    const [local, tracked] = [named ? undefined : tips.get(HEADS + branch), tips.get(tracking + branch)];
    if (fetched) return fetched.branches.includes(branch) ? tracked : local;
    return local && local.time >= (tracked?.time ?? 0) ? local : tracked;
  };
  const branch = wanted ?? (await usualBase(git, tracking, fetched, tipOf));
  const tip = tipOf(branch);
  if (!tip && failure) {
    const message = `Could not fetch ${branch} from ${remote?.name ?? ''}, and there is no copy of it here. ${failure}`;
    throw new GenieError('git_failed', message);
  }
  if (!tip) {
    const known = [...tips.keys()].map((ref) => ref.slice((ref.startsWith(HEADS) ? HEADS : tracking).length));
    throw noSuchBase(
      git,
      asked ?? branch,
      known.filter((name) => name !== asked),
    );
  }

  const { commit } = tip;
  const source = remote && tip === tips.get(tracking + branch) ? idOf(remote) : null;
  const warnings: string[] = [];
  if (failure) {
    const used = source ? `${source.name}/${branch} as it was last fetched` : `the local ${branch}`;
    warnings.push(
      `Could not fetch from ${remote?.name ?? ''}, so the base is ${used}, which may be behind. ${failure}`,
    );
  }
  const local = tips.get(HEADS + branch)?.commit ?? commit;
  if (source && local !== commit && !(await isAncestor(git, local, commit))) {
    warnings.push(
      `Your ${branch} has commits that are not pushed to ${source.name}. The new branch starts from ${source.name}/${branch}, without them.`,
    );
  }
  return { branch, commit, remote: source, warnings };
}

/** Fetches from the first source that has a candidate. It stops at one that fails, since a later one may be a stale fork. */
async function fetchFirst(
  git: Git,
  sources: Remote[],
  wanted: string | undefined,
  deadlineMs: number,
): Promise<{ remote?: Remote; fetched?: Fetched; failure?: string }> {
  for (const remote of sources) {
    try {
      const fetched = await fetchCandidates(
        await reaching(git, remote, remote.url),
        remote,
        wanted,
        deadlineMs,
      );
      if (fetched.branches.length > 0) return { remote, fetched };
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      return { remote, failure: error.message };
    }
  }
  const [remote] = sources;
  return remote ? { remote, fetched: { branches: [], defaultBranch: undefined } } : {};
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
  remote: Remote,
  wanted: string | undefined,
  deadlineMs: number,
): Promise<Fetched> {
  const candidates = wanted === undefined ? [DEV, 'main', 'master'] : [wanted];
  const refs = candidates.map((branch) => HEADS + branch);
  const listing = await git.run(['ls-remote', '--symref', '--', remote.via, 'HEAD', ...refs], deadlineMs);
  const listed = listing.split('\n').map((line) => line.split('\t')[1]);
  const defaultBranch = /^ref: refs\/heads\/(\S+)\tHEAD\n[0-9a-f]+\tHEAD$/m.exec(listing)?.[1];
  const branches = candidates.filter((branch) => listed.includes(HEADS + branch));
  if (wanted === undefined && defaultBranch && !branches.includes(defaultBranch))
    branches.push(defaultBranch);
  if (branches.length > 0) await fetchBranches(git, remote, branches, deadlineMs);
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
    `${git.cwd} has no branch "${oneLine(branch, 100)}" to start from.${suggestion(branch, known)} Name another base branch (--branch), or change the setting teams.base.`,
  );
}
