// Brings a team's branch to what others have pushed to its pull request, while the team has nothing unpushed.
import type { Team } from '../../../entities/team';
import type { Teams } from '../../../state/teams/teams';
import { KeyedQueue } from '../../../support/serial';
import { isAncestor } from '../../../system/git/history';
import { gitOf, tipOf } from '../context';
import { keepPushedOver } from '../rewritten-base';
import { moveBranch } from '../steps/landing';
import { noteTakenIn, pushedByOthers } from '../upstream';

const turns = new KeyedQueue();

/** Says whether the branch has moved. If both sides have new commits, the final check merges them. */
export function takeIn(teams: Teams, team: Team): Promise<boolean> {
  return turns.run(team.id, async () => {
    const git = await gitOf(teams, team);
    const pushed = await pushedByOthers(teams, git, team);
    if (!pushed) return false;
    const { commit, dropped } = pushed;
    const tip = await tipOf(git, team);
    const isForced = dropped === tip;
    if (!isForced && !(dropped === null && (await isAncestor(git, tip, commit)))) return false;
    if (isForced) await keepPushedOver(git, team, tip);
    if (!(await moveBranch(git, team, { tip, commit, isForced }))) return false;
    await noteTakenIn(teams, team, commit);
    return true;
  });
}
