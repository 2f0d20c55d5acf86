import type { CodeLens, Command } from 'vscode-languageserver';
import type { AgentView } from '../../../protocol/agents';
import {
  isCutOff,
  type GroupTarget,
  type TaskState,
  type TaskView,
  type TeamStatus,
} from '../../../protocol/runs';
import type { TeamView } from '../../../protocol/teams';
import { plural } from '../../../protocol/text';
import type { WishText } from './wish-text';

/** The team that runs a wish, as it stands. */
export interface Progress {
  team: TeamView;
  status: TeamStatus;
  members: AgentView[];
}

const ICONS: Record<TaskState, string> = {
  waiting: 'circle-large-outline',
  ready: 'play-circle',
  working: 'sync~spin',
  validating: 'beaker',
  merged: 'pass-filled',
  blocked: 'circle-slash',
  skipped: 'debug-step-over',
};

/** The code lenses of a wish. The extension implements the commands that they name. */
export function lensesOf(text: WishText, file: string, progress: Progress | undefined): CodeLens[] {
  const { wish, groupRanges } = text.located;
  const on = (line: number, commands: Command[]): CodeLens[] =>
    commands.map((command) => ({ range: text.rangeOfLine(line), command }));
  const errors = wish.diagnostics.filter(({ severity }) => severity === 'error').length;
  const run =
    errors > 0
      ? command(`$(error) Fix ${plural(errors, 'error')} to run`, 'editor.action.marker.next')
      : command(progress ? '$(play) Run Again' : '$(play) Run Wish', 'genie.runWish', file);
  if (!progress) return on(1, [run]);
  return [
    ...on(1, [...teamCommands(progress), ...(progress.status.phase === 'done' ? [run] : [])]),
    ...groupRanges.flatMap(({ id, line }) => {
      const task = progress.status.groups.find((group) => group.id === id);
      return on(line, task ? groupCommands(task, progress) : []);
    }),
  ];
}

function teamCommands({ team, status: { phase, groups, concerns } }: Progress): Command[] {
  const merged = groups.filter(({ state }) => state === 'merged').length;
  const summary = `${team.name}: ${phase === 'review' ? 'in review' : phase}, ${merged} of ${groups.length} merged${concerns.length > 0 ? `, ${plural(concerns.length, 'concern')}` : ''}`;
  return [
    command(`$(organization) ${summary}`, 'genie.openTeam', team.id),
    ...(phase === 'blocked' ? [command('Continue', 'genie.continueTeam', team.id)] : []),
    ...(merged > 0 ? [command('Review Changes', 'genie.reviewChanges', team.id)] : []),
    ...(team.pr ? [command('Pull Request', 'genie.openPullRequest', team.id)] : []),
  ];
}

function groupCommands(task: TaskView, { team, members }: Progress): Command[] {
  const agent = members.find(({ name }) => name === task.agent);
  const title = isCutOff(task, team.phase) ? '$(stop-circle) not finished' : stateOf(task, agent);
  return [
    command(title, 'genie.openTeam', { teamId: team.id, group: task.id }),
    ...(agent ? [command(agent.name, 'genie.openTranscript', agent.id)] : []),
  ];
}

function stateOf({ state, attempts }: TaskView, agent: AgentView | undefined): string {
  if (state === 'working' && agent?.activity === 'needs-you') return '$(bell-dot) needs you';
  const isAgain = attempts > 0 && (state === 'working' || state === 'validating');
  return `$(${ICONS[state]}) ${state}${isAgain ? `, try ${attempts + 1}` : ''}`;
}

function command(title: string, id: string, ...values: (string | GroupTarget)[]): Command {
  // An ordinary space after an icon is not drawn.
  return { title: title.replace(') ', ')\u00a0'), command: id, arguments: values };
}
