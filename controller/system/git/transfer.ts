// Fetches and pushes that move the branches they name and nothing else, whatever the user's settings say.
import { namesIn } from '../../support/folders';
import { findProgram } from '../../support/programs';
import { lfsStoreOf } from './lfs';
import { unlockRefs } from './locks';
import { withConfig } from './programs';
import { trackingRef, type Remote, type RemoteUrl } from './remotes';
import { GitError, type Git } from './run';

const PUSH_DEADLINE_MS = 300_000;
const LFS_DEADLINE_MS = 3_600_000;
const FETCH_NOTHING_ELSE = [
  '--no-tags',
  '--no-prune',
  '--no-recurse-submodules',
  '--no-auto-gc',
  '--no-write-fetch-head',
  '--refmap=',
];
/** The caller runs the pre-push hook, since git would run it on the files of the main checkout. */
const PUSH_NOTHING_ELSE = ['--no-follow-tags', '--recurse-submodules=no', '--no-verify'];

/** One branch's move on a remote. */
export interface Update {
  remote: Remote;
  branch: string;
  commit: string;
  /** Where the remote has the branch now. */
  before: string | null;
}

/** Git whose remote `via` leads to `url`. Naming the URL instead would lose the remote's other settings. */
export async function reaching(git: Git, { via }: Remote, { used }: RemoteUrl): Promise<Git> {
  if ((await git.run(['remote', 'get-url', '--', via])) === used) return git;
  const [written = ''] = (await git.run(['config', '--get-all', `remote.${via}.url`])).split('\n');
  return configured(git, [[`url.${used}.insteadOf`, written]]);
}

/** Updates the tracking refs of these branches. */
export async function fetchBranches(
  git: Git,
  remote: Remote,
  branches: string[],
  deadlineMs: number,
): Promise<void> {
  await unlockRefs(
    git,
    branches.map((branch) => trackingRef(remote, branch)),
  );
  const refspecs = branches.map((branch) => `+refs/heads/${branch}:${trackingRef(remote, branch)}`);
  await git.run(['fetch', '--quiet', ...FETCH_NOTHING_ELSE, '--', remote.via, ...refspecs], deadlineMs);
}

export function isMissingBranch(error: unknown): boolean {
  return error instanceof GitError && /couldn't find remote ref/i.test(error.run.stderr);
}

/** The line from which a pre-push hook learns what is pushed. */
export function prePushInput({ branch, commit, before }: Update): string {
  return `${commit} ${commit} refs/heads/${branch} ${before ?? '0'.repeat(commit.length)}`;
}

/** Pushes the commit and its LFS files. With `mayReplace` it need not follow `before`, if the remote is still there. */
export async function pushBranch(
  git: Git,
  update: Update,
  { mayReplace }: { mayReplace: boolean },
): Promise<void> {
  const { remote, branch, commit, before } = update;
  const [target, tracking] = [`refs/heads/${branch}`, trackingRef(remote, branch)];
  if (await holdsLfsFiles(git))
    await git.run(
      ['lfs', 'pre-push', remote.via, remote.pushUrl.used],
      LFS_DEADLINE_MS,
      `${prePushInput(update)}\n`,
    );
  const lease = mayReplace ? [`--force-with-lease=${target}:${before ?? ''}`] : [];
  await unlockRefs(git, [tracking]);
  await configured(git, [
    [`remote.${remote.via}.mirror`, 'false'],
    // Git would note the push in the ref that the clone's refspec names. In a mirror, that is the branch itself.
    [`remote.${remote.via}.fetch`, `^${target}`],
  ]).run(['push', ...PUSH_NOTHING_ELSE, ...lease, '--', remote.via, `${commit}:${target}`], PUSH_DEADLINE_MS);
  await git.run(['update-ref', '-m', 'genie: push', tracking, commit]);
}

async function holdsLfsFiles(git: Git): Promise<boolean> {
  return namesIn(await lfsStoreOf(git)).length > 0 && findProgram('git-lfs', git.env.PATH) !== null;
}

function configured(git: Git, settings: [string, string][]): Git {
  return git.with({ GIT_CONFIG_PARAMETERS: withConfig({}, settings).GIT_CONFIG_PARAMETERS ?? '' });
}
