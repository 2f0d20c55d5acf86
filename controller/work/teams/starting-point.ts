// Where an agent that works apart starts: at what its caller has checked out, and in the same folder of it.
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { oneLine } from '../../../protocol/text';
import type { Team } from '../../entities/team';
import type { Teams } from '../../state/teams/teams';
import { isFolder, isWithin } from '../../support/files';
import { isBranchName } from '../../system/git/base';
import { commitOf, someOf } from '../../system/git/changes';
import { checkoutTop, isBare } from '../../system/git/checkouts';
import { inertGit } from '../../system/git/inert';
import { Git } from '../../system/git/run';
import { statusOf } from '../../system/git/status';

/** A commit of this machine for a team to start from, in place of a fetched base. */
export interface LocalStart {
  commit: string;
  /** The branch that its pull request goes to. Null for a detached HEAD, whose goes to the usual base. */
  branch: string | null;
  warnings: string[];
}

export interface StartingPoint {
  /** Undefined where the base is found as for any team. */
  local?: LocalStart;
  /** The caller's folder, from the top of their checkout. */
  folder: string;
  /** The team in whose worktree the caller is. */
  team?: Team | undefined;
}

export interface StartRequest {
  workspace: string;
  cwd: string;
  branch: string | undefined;
  /** A sandboxed agent has been able to write the checkout. */
  mayBeRigged: boolean;
}

export async function startingPointOf(teams: Teams, request: StartRequest): Promise<StartingPoint> {
  const { git, team, isCheckout } = checkoutOf(teams, request);
  const cwd = canonical(request.cwd);
  const folder = isCheckout ? path.relative(canonical(git.cwd), cwd) : '';
  const head = isCheckout ? await git.ask(['symbolic-ref', '--quiet', 'HEAD']) : null;
  const current = head?.replace(/^refs\/heads\//, '') ?? team?.branch ?? null;
  const branch = request.branch ?? current;

  let commit: string | null = null;
  if (request.branch === undefined) commit = isCheckout ? await commitOf(git, 'HEAD') : null;
  else if (await isBranchName(git, request.branch))
    commit = await commitOf(git, `refs/heads/${request.branch}`);
  if (commit === null) return { folder, team };

  const changes = isCheckout && branch === current ? (await statusOf(git)).map(({ file }) => file) : [];
  const warnings = [
    ...(changes.length === 0
      ? []
      : [
          `Uncommitted changes stay behind in ${git.cwd}: ${someOf(changes)}. The new worktree has only what is committed.`,
        ]),
    ...(await unpushedIn(git, commit, branch)),
  ];
  return { local: { commit, branch, warnings }, folder, team };
}

/** The checkout that `cwd` is in. Outside of one, as in a bare repository's folder, git runs in the workspace. */
function checkoutOf(
  teams: Teams,
  { workspace, cwd, mayBeRigged }: StartRequest,
): { git: Git; isCheckout: boolean; team?: Team } {
  const { worktreeRows, settings } = teams.deps;
  const row = worktreeRows.at(canonical(cwd));
  const team = row && teams.find(row.team);
  if (row && team?.workspace === workspace)
    return { git: teams.gitOf(team).at(row.path), isCheckout: true, team };
  const isInMain = checkoutTop(canonical(cwd)) === workspace && !isBare(workspace);
  const top = isInMain ? workspace : settings.checkouts.linkedAround(workspace, cwd);
  const place = top ?? workspace;
  return { git: mayBeRigged ? inertGit(place) : new Git(place), isCheckout: top !== null };
}

async function unpushedIn(git: Git, commit: string, branch: string | null): Promise<string[]> {
  if ((await git.run(['for-each-ref', '--count=1', 'refs/remotes'])) === '') return [];
  const count = Number(await git.run(['rev-list', '--count', commit, '--not', '--remotes', '--']));
  if (count === 0) return [];
  const commits = count === 1 ? '1 commit that is' : `${count} commits that are`;
  return [
    `${oneLine(branch ?? 'HEAD', 100)} has ${commits} not pushed. The new branch has that work too, and its pull request would publish it.`,
  ];
}

/** That folder of the worktree or, if the base lacks it or has a link there, the nearest one above it. */
export function folderIn(worktree: string, folder: string): string {
  const top = canonical(worktree);
  let found = path.join(top, folder);
  while (!isFolder(found) || canonical(found) !== found || !isWithin(top, found)) {
    if (found === top || !isWithin(top, found)) return top;
    found = path.dirname(found);
  }
  return found;
}
