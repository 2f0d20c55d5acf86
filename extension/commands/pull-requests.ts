import * as vscode from 'vscode';
import type { TeamView } from '../../protocol/teams';
import type { Genie } from '../genie';
import { agrees, confirm, notify, withProgress } from '../ui/notify';
import type { Run } from './command';
import { pickTeam } from './pickers';

/** Shows the team's pull request, and first creates it where there is none. */
export const openPullRequest: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Open Pull Request');
  if (!team) return;
  const url = team.pr ?? (await publish(genie, team));
  if (url) await vscode.env.openExternal(vscode.Uri.parse(url));
};

export const updatePullRequest: Run = async (genie, target) => {
  const choice = { among: ({ pr }: TeamView) => pr !== null, none: 'No team has a pull request.' };
  const team = await pickTeam(genie, target, 'Update Pull Request', choice);
  if (team && (await publish(genie, team))) confirm(`Pushed ${team.branch}.`);
};

async function publish({ connection }: Genie, team: TeamView): Promise<string | null> {
  const question = `Push ${team.branch} and ${team.pr ? 'update its' : 'create a'} pull request?`;
  const detail =
    team.wish === null
      ? "What is uncommitted in the team's worktree is committed first."
      : 'If the wish has not passed its review, the pull request says so.';
  if (!(await agrees(question, detail, 'Push'))) return null;
  const pushed = connection.from(team.workspace)('runs/pr', { team: team.name });
  const { pr, reason } = await withProgress(`Pushing ${team.branch}…`, pushed);
  if (pr === null && reason) notify('warning', reason);
  return pr;
}
