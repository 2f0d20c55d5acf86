import * as vscode from 'vscode';
import { toGenieError } from '../../protocol/client';
import { fateOfBranch, fateOfTeam } from '../../protocol/endings';
import { causeOfError } from '../../protocol/errors';
import type { TeamLeft } from '../../protocol/methods/agents';
import type { TeamDisbanded } from '../../protocol/methods/teams';
import { plural } from '../../protocol/text';
import type { Genie } from '../genie';
import { agrees, confirm, notify, warnOf, withProgress } from '../ui/notify';
import { refuseIfRemote } from '../wording/host';
import type { Run } from './command';
import { pickAgent, pickTeam } from './pickers';
import { offerRestore } from './trash';

export const fire: Run = async (genie, target) => {
  const agent = await pickAgent(genie, target, {
    title: 'Fire',
    among: ({ team }) => team !== null,
    none: 'No team has a member.',
  });
  if (!agent?.team) return;
  const detail = "It cannot be resumed. What it changed stays in the team's worktree.";
  if (!(await agrees(`Fire ${agent.name} from ${agent.team}?`, detail, 'Fire'))) return;
  const request = genie.connection.from(agent.workspace);
  const began = Date.now();
  const { teamLeft } = await withProgress(
    `Firing ${agent.name}…`,
    request('teams/fire', { agent: agent.id, team: agent.team }),
  );
  await tellOfTeam(genie, `Fired ${agent.name}.`, teamLeft, began);
};

/** Says what became of a lone agent's team. Only work that is left somewhere is worth a notification. */
export async function tellOfTeam(
  genie: Genie,
  news: string,
  left: TeamLeft | undefined,
  since: number,
): Promise<void> {
  if (!left) return;
  const text = `${news} ${fateOfTeam(left)}`;
  if (left.holds !== null) notify('info', text);
  else if (left.rescued.length > 0) await offerRestore(genie, left.name, since, text);
  else confirm(text);
}

export const markDone: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Mark Team Done');
  if (!team) return;
  const busy = genie.model.agents.filter((agent) => agent.team === team.name && agent.activity === 'working');
  const detail = `This stops its members. Still working: ${busy.map(({ name }) => name).join(', ')}.`;
  if (busy.length > 0 && !(await agrees(`Mark ${team.name} done?`, detail, 'Mark Done'))) return;
  const request = genie.connection.from(team.workspace);
  const {
    stopped,
    changes,
    warnings = [],
  } = await withProgress(`Stopping ${team.name}…`, request('teams/done', { team: team.name }));
  warnOf(warnings);
  confirm(`Team ${team.name} is done. Stopped ${plural(stopped.length, 'agent')}.`);
  if (!changes || changes.commits.length === 0) return;
  const news = `${team.branch} has ${plural(changes.commits.length, 'commit')} that ${team.base} lacks.`;
  notify('info', news, { title: 'Merge…', command: 'genie.mergeTeam', argument: team.id });
};

export const disband: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Disband Team');
  if (!team) return;
  const detail = `Its agents end for good, and its worktree is removed. The branch ${team.branch} stays if it has commits.`;
  if (!(await agrees(`Disband ${team.name}?`, detail, 'Disband'))) return;
  const request = genie.connection.from(team.workspace);
  const attempt = (force: boolean): Promise<TeamDisbanded> =>
    withProgress(`Disbanding ${team.name}…`, request('teams/disband', { team: team.name, force }));

  const began = Date.now();
  const result = await attempt(false).catch(async (error: unknown) => {
    const refusal = toGenieError(error);
    if (refusal.code !== 'unsaved_work') throw error;
    const offer = `${causeOfError(refusal)}\n\nGenie can keep that work in the trash, from where you can restore it.`;
    return (await agrees(`Disband ${team.name} anyway?`, offer, 'Save Work and Disband'))
      ? attempt(true)
      : null;
  });
  if (!result) return;
  confirm(`Disbanded ${team.name}. ${fateOfBranch(team.branch, result)}`);
  if (result.rescued.length === 0) return;
  // Another host's trash can only be opened there.
  if (team.remote) notify('info', `On ${team.host}: ${result.rescued.join(' ')}`);
  else await offerRestore(genie, team.name, began, `Disbanded ${team.name}.`);
};

export const openWorktree: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Open Worktree');
  if (!team) return;
  refuseIfRemote(team, `The worktree of ${team.name}`, 'Review Changes shows its work from here.');
  if (genie.model.folders.some((folder) => folder.path === team.worktree)) {
    notify('info', `The worktree of ${team.name} is open in this window.`);
    return;
  }
  const folder = vscode.Uri.file(team.worktree);
  await vscode.commands.executeCommand('vscode.openFolder', folder, { forceNewWindow: true });
};
