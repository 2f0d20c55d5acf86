// Reads from git how a team's work stands to its base.
import type { TeamChanges } from '../../../protocol/runs';
import type { Team } from '../../entities/team';
import type { Teams } from '../../state/teams/teams';
import { isFolder } from '../../support/files';
import { changesIn, commitOf } from '../../system/git/changes';
import { shortRef } from '../../system/git/checkouts';
import { baseRefsOf, lastKept } from '../../system/git/merged';
import { isUntracked } from '../../system/git/status';
import { changedFiles } from '../review/diff';
import { branchStateOf } from '../teams/leftovers';

const MAX_LISTED = 200;

/** Stores which branch has all of the team's work, if any does. */
export async function noteStanding(teams: Teams, team: Team): Promise<void> {
  const mergedInto = await holderOf(teams, team);
  if (mergedInto === team.mergedInto) return;
  // The reason of a finished team says how to get its work merged.
  await teams.update(team, {
    mergedInto,
    ...(mergedInto !== null && team.phase === 'done' && { reason: null }),
  });
}

async function holderOf(teams: Teams, team: Team): Promise<string | null> {
  if (team.wish !== null && team.phase !== 'done') return null;
  const git = teams.gitOf(team);
  const state = await branchStateOf(git, team);
  if (state.name !== 'merged') return null;
  if (!isFolder(team.worktree)) return shortRef(state.into);
  const own = git.at(team.worktree);
  const leftOut = team.merges?.at(-1)?.leftOut ?? [];
  const changes = (await changesIn(own)).filter(
    (each) => !(isUntracked(each) && leftOut.includes(each.file)),
  );
  const further = await own.run([
    'rev-list',
    '-1',
    'HEAD',
    '--not',
    `refs/heads/${team.branch}`,
    state.into,
    '--',
  ]);
  return changes.length === 0 && further === '' ? shortRef(state.into) : null;
}

/** What the team's worktree has that its base lacks. Null if the worktree is gone. */
export async function changesOf(teams: Teams, team: Team): Promise<TeamChanges | null> {
  if (!isFolder(team.worktree)) return null;
  const own = teams.gitOf(team).at(team.worktree);
  const [bases, tip, uncommitted] = await Promise.all([
    baseRefsOf(own, team),
    commitOf(own, 'HEAD'),
    changesIn(own),
  ]);
  if (tip === null) return null;
  const [base = team.baseCommit] = bases;
  const last = await lastKept(own, team.merges ?? [], { tip, base });
  const known = team.mergedInto === null ? [base, ...bases, ...(last ? [last.tip] : [])] : [tip];
  const start = (await own.ask(['merge-base', tip, ...known])) ?? team.baseCommit;
  const log = await own.list(['log', '-z', `-${MAX_LISTED}`, '--format=%H %s', tip, '--not', ...known, '--']);
  return {
    base: team.base,
    commits: log.map((line) => ({ id: line.split(' ', 1).join(), subject: line.replace(/^\w+ /, '') })),
    files: await changedFiles(own, start),
    uncommitted: uncommitted.map(({ file }) => file),
  };
}
