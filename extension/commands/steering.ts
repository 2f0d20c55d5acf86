import { randomUUID } from 'node:crypto';
import type { TaskState, TaskView } from '../../protocol/runs';
import type { TeamView } from '../../protocol/teams';
import { oneLine } from '../../protocol/text';
import type { Genie } from '../genie';
import { agrees, confirm, withProgress } from '../ui/notify';
import { withoutIcons } from '../wording/inert';
import { lookOfTask } from '../wording/wish';
import type { Run } from './command';
import { askCommitMessage } from './commit-message';
import { writeAndSend } from './drafts';
import { groupTargetOf } from './group-target';
import { pickOne } from './pick-one';
import { pickTeam } from './pickers';

const UNFINISHED: TaskState[] = ['waiting', 'ready', 'working', 'validating', 'blocked'];

export const continueTeam: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Continue Team', {
    among: ({ name, phase, nobodyHomeSince }) =>
      phase === 'blocked' || tasksOf(genie, name).some(({ state }) => state === 'blocked' || nobodyHomeSince),
    none: 'No team is blocked.',
  });
  if (!team) return;
  const { needsMessage, cause = '' } = genie.model.run(team.name) ?? {};
  const goOn = (message?: string): Promise<unknown> =>
    genie.connection.from(team.workspace)('runs/continue', { team: team.name, message });
  const result = await (needsMessage ? askCommitMessage(genie, team, cause, goOn) : goOn());
  if (result !== undefined) confirm(`${team.name} goes on.`);
};

export const reviseTeam: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Revise Team');
  if (!team) return;
  const title = `Revise ${team.name}`;
  const request = genie.connection.from(team.workspace);
  const revise = (what: { text: string } | { ci: true }, requestId: string): Promise<unknown> =>
    withProgress(`${title}…`, request('runs/revise', { requestId, team: team.name, ...what }));
  const describe = { label: '$(edit) Describe a Change' };
  const checks = { label: '$(error) Fix the Failed Checks', description: 'of the pull request' };
  const options = { title, placeHolder: 'Select what a fix agent should do' };
  const way = team.pr ? await pickOne([describe, checks], options) : describe;
  if (!way) return;
  const box = {
    title,
    placeHolder: 'What should change?',
    prompt: 'A fix agent makes the change. It is validated, reviewed and pushed to the pull request.',
    ifEmpty: 'Say what should change.',
  };
  const sent = await (way === checks
    ? revise({ ci: true }, randomUUID())
    : writeAndSend(genie, `revise ${team.id}`, box, (text, requestId) => revise({ text }, requestId)));
  if (sent) confirm(`${team.name} sends a fix agent.`);
};

export const startGroup: Run = async (genie, target) => {
  const picked = await pickGroup(genie, target, 'Start Group', ['ready']);
  if (picked) await genie.connection.from(picked.workspace)('runs/work', picked.address);
};

export const skipGroup: Run = async (genie, target) => {
  const picked = await pickGroup(genie, target, 'Skip Group', UNFINISHED);
  if (!picked) return;
  const { team, group } = picked.address;
  const detail = 'Its work so far is saved and left out. The groups that wait for it start.';
  if (!(await agrees(`Skip group ${group} of ${team}?`, detail, 'Skip'))) return;
  await genie.connection.from(picked.workspace)('runs/continue', { team, skip: [group] });
};

export const resetGroup: Run = async (genie, target) => {
  const picked = await pickGroup(genie, target, 'Reset Group', ['working', 'validating', 'blocked']);
  if (!picked) return;
  const { team, group } = picked.address;
  const detail = 'Its work so far is saved and put aside, and a new agent starts afresh.';
  if (!(await agrees(`Reset group ${group} of ${team}?`, detail, 'Reset'))) return;
  const reset = genie.connection.from(picked.workspace)('runs/reset', picked.address);
  const { rescue } = await withProgress(`Resetting group ${group}…`, reset);
  if (rescue) await genie.reports.show(`${team} (rescued work)`, `${rescue}\n`, { wraps: true });
};

function tasksOf({ model }: Genie, team: string): TaskView[] {
  const status = model.run(team);
  return status && status.phase !== 'done' ? [...status.groups, ...status.fixes] : [];
}

/** The group that was clicked under; else one in such a state that the user picks. */
async function pickGroup(
  genie: Genie,
  target: unknown,
  title: string,
  states: TaskState[],
): Promise<{ workspace: string; address: { team: string; group: string } } | undefined> {
  const fitting = ({ name }: TeamView): TaskView[] =>
    tasksOf(genie, name).filter(({ state }) => states.includes(state));
  const none = 'No group is in a state for that.';
  const clicked = groupTargetOf(target);
  const team = await pickTeam(genie, clicked?.teamId ?? target, title, {
    among: (each) => fitting(each).length > 0,
    none,
  });
  if (!team) return undefined;
  const items = fitting(team).map((task) => {
    const { icon, words } = lookOfTask(task, undefined);
    const label = `$(${icon}) ${withoutIcons(oneLine(`${task.id}. ${task.title}`, 100))}`;
    return { id: task.id, label, description: withoutIcons(words) };
  });
  const group = clicked?.group ?? (await pickOne(items, { title, placeHolder: 'Select a group' }))?.id;
  return group === undefined ? undefined : { workspace: team.workspace, address: { team: team.name, group } };
}
