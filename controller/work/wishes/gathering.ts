// Brings all the work in a team's own worktree onto its branch, under the rules of `done`.
import { isDeepStrictEqual } from 'node:util';
import { GenieError } from '../../../protocol/errors';
import type { Leftovers } from '../../../protocol/methods/merging';
import { oneLine, shellQuote } from '../../../protocol/text';
import type { Draft } from '../../domain/commits/draft';
import type { Run } from '../../domain/run';
import type { Team } from '../../entities/team';
import { isFolder } from '../../support/files';
import { checkoutHolding, unfinishedIn } from '../../system/git/advance';
import { commitOf, newFilesIn, someOf } from '../../system/git/changes';
import { shortRef } from '../../system/git/checkouts';
import { isAncestor } from '../../system/git/history';
import { baseRefsOf } from '../../system/git/merged';
import type { Git } from '../../system/git/run';
import { catchUpSubmodules } from '../../system/git/submodules/follow';
import { strandedWork, type StrandedDeps } from '../teams/stranded-work';
import { concernsOf } from './concerns';
import { gitOf } from './context';
import { commitLeftovers } from './leftover-commit';
import { stageMarkedConflicts } from './steps/conflicts';
import { filesToLeaveOut } from './steps/handover';

/** A reflog's entries for commits that came from elsewhere. */
const ARRIVAL = /^\w+ ?($|(checkout|reset|branch):|.*: fast-forward)/i;

/** What tools, editors and trial runs leave behind. A log further down may be a test's data. */
const JUNK =
  /^[^/]+\.log$|(\.(bak|orig|rej|sw[op]|pyc)|~)$|(^|\/)(\.DS_Store|Thumbs\.db|nohup\.out)$|^node_modules\//;

export interface Gathering {
  allowed: string[];
  given?: Draft | undefined;
  summary?: string | undefined;
  /** Commit new files even if they look like junk, or the agent has left them out of its own commits. */
  newFiles?: boolean | undefined;
}

export async function gatherWork(deps: StrandedDeps, team: Team, gathering: Gathering): Promise<Leftovers> {
  if (!isFolder(team.worktree)) return { committed: [], leftOut: [] };
  const git = await gitOf(deps.teams, team);
  const own = git.at(team.worktree);
  const bases = await baseRefsOf(git, team);
  const command = await unfinishedIn(own);
  // The commit concludes a merge.
  if (command !== undefined && command !== 'a merge') {
    throw new GenieError(
      'invalid_state',
      `${team.worktree} is in the middle of ${command}. Finish or abort that, or have its agent do so, then try again.`,
    );
  }
  await returnToBranch(own, team, bases);
  await catchUpSubmodules(own);
  await stageMarkedConflicts(own);
  const leftOut = gathering.newFiles ? [] : await straysIn(own, team, bases);
  const committed = await commitLeftovers(deps, team, { ...gathering, leaveOut: leftOut, except: bases });
  return { committed, leftOut };
}

/** Work that no commit can carry, such as an edit in a submodule, is among no changes. It shows as a concern. */
export async function noteStranded(deps: StrandedDeps, team: Team): Promise<void> {
  const bases = await baseRefsOf(deps.teams.gitOf(team), team);
  const stranded = await strandedWork(deps, team, team.worktree, [team.baseCommit, ...bases]);
  if (!isDeepStrictEqual(stranded, team.stranded ?? [])) await deps.teams.update(team, { stranded });
}

/** Sentences about the work that the branch lacks, and about the concerns of the team's wish. */
export function aboutWhatStays({ name, stranded }: Team, leftovers: Leftovers, run?: Run): string[] {
  const concerns = concernsOf(run, { stranded }).map(({ text }) => text);
  return [...aboutLeftOut(leftovers, `genie team merge ${name}`), ...concerns];
}

/** `command` is the one that commits those files with `--new-files`. */
export function aboutLeftOut({ leftOut }: Leftovers, command: string): string[] {
  if (leftOut.length === 0) return [];
  return [
    `These new files are not committed, as they look like junk or the agent left them out of its own commits: ${someOf(leftOut, 20)}. They stay in its worktree. If they belong to the work, run '${command} --new-files'.`,
  ];
}

/** What an earlier merge has left out stays out. So does junk, since no reviewer stands before the base. */
async function straysIn(own: Git, { baseCommit, merges }: Team, bases: string[]): Promise<string[]> {
  const last = merges?.at(-1);
  const merged = last && (await commitOf(own, last.tip));
  const strays = await filesToLeaveOut(own, [baseCommit, ...bases, ...(merged ? [merged] : [])]);
  if (strays.length > 0) return strays;
  return (await newFilesIn(own)).filter((file) => JUNK.test(file) || last?.leftOut.includes(file));
}

/** An agent may have gone on in a branch of its own, or on none. The team's branch follows if that is all its work. */
async function returnToBranch(own: Git, team: Team, bases: string[]): Promise<void> {
  const ref = `refs/heads/${team.branch}`;
  const current = await own.ask(['symbolic-ref', '--quiet', 'HEAD']);
  if (current === ref) return;
  const [head, tip] = await Promise.all([commitOf(own, 'HEAD'), commitOf(own, ref)]);
  const start = tip ?? team.baseCommit;
  const isSequel =
    head !== null &&
    (await isAncestor(own, start, head)) &&
    (await areMadeHere(own, [start, ...bases])) &&
    (await checkoutHolding(own, team.workspace, team.branch)) === null;
  if (!isSequel) {
    const where = current === null ? 'a detached HEAD' : oneLine(shortRef(current), 100);
    const git = `git -C ${shellQuote(team.worktree)}`;
    throw new GenieError(
      'invalid_state',
      `${team.worktree} is on ${where}, which is not just further work on ${team.branch}. ` +
        `Go back with '${git} switch ${team.branch}', or make it the team's work with '${git} switch -C ${team.branch}'.`,
    );
  }
  await own.run(['update-ref', '-m', "genie: follow the team's worktree", ref, head, tip ?? '']);
  await own.run(['symbolic-ref', 'HEAD', ref]);
}

/** False if the worktree has only checked out some of the commits, as those of a branch of the user's. */
async function areMadeHere(own: Git, except: string[]): Promise<boolean> {
  const commits = (await own.run(['rev-list', 'HEAD', '--not', ...except, '--'])).split('\n');
  const reflog = await own.run(['reflog', 'show', '--no-show-signature', '--format=%H %gs', 'HEAD', '--']);
  const made = reflog.split('\n').filter((line) => !ARRIVAL.test(line));
  return commits.every((commit) => commit === '' || made.some((line) => line.startsWith(commit)));
}
