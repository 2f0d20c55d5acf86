import type { AgentView } from '../../protocol/agents';
import type { TaskState, TeamStatus } from '../../protocol/runs';
import type { TeamPhase, TeamView } from '../../protocol/teams';
import { oneLine } from '../../protocol/text';
import type { Look } from './agent';
import { needsYouCount } from './summary';

const REASON_WIDTH = 200;

export const PHASES: Record<TeamPhase, Look> = {
  active: { words: 'active', icon: 'organization' },
  review: { words: 'in review', icon: 'git-pull-request' },
  done: { words: 'done', icon: 'check-all', color: 'testing.iconPassed' },
  blocked: { words: 'blocked', icon: 'circle-slash', color: 'list.warningForeground' },
  disbanded: { words: 'disbanded', icon: 'archive', color: 'disabledForeground' },
};

export const TASK_LOOKS: Record<TaskState, Look> = {
  waiting: { words: 'waiting', icon: 'circle-large-outline', color: 'disabledForeground' },
  ready: { words: 'ready', icon: 'play-circle' },
  working: { words: 'working', icon: 'sync~spin', color: 'charts.blue' },
  validating: { words: 'validating', icon: 'beaker', color: 'charts.blue' },
  merged: { words: 'merged', icon: 'pass-filled', color: 'testing.iconPassed' },
  blocked: { words: 'blocked', icon: 'circle-slash', color: 'list.warningForeground' },
  skipped: { words: 'skipped', icon: 'debug-step-over', color: 'descriptionForeground' },
};

/** `2 of 5 merged`; null without a wish. */
export function progressOf(status: TeamStatus | undefined): string | null {
  const groups = status?.groups ?? [];
  return groups.length > 0
    ? `${groups.filter(({ state }) => state === 'merged').length} of ${groups.length} merged`
    : null;
}

/** Why a team is in its phase, without the commands that the editor has buttons for. */
export function causeOf({ reason }: TeamView): string {
  return (reason ?? '').replace(/\nRemove the cause, then run .*$/, '');
}

/** Who waits comes first, so that a collapsed team hides nobody. */
export function describeTeam(team: TeamView, members: AgentView[], status?: TeamStatus): string {
  const waiting = members.filter(({ activity }) => activity === 'needs-you').length;
  return [
    team.remote === 'offline' && 'offline',
    waiting > 0 && needsYouCount(waiting),
    PHASES[team.phase].words,
    team.phase === 'blocked' && team.reason
      ? oneLine(causeOf(team), REASON_WIDTH)
      : (progressOf(status) ?? team.branch),
  ]
    .filter(Boolean)
    .join(' · ');
}

/** Undefined unless the team has a wish and is done. A blocked one is announced as a need. */
export function endOfWish({ name, wish, phase, reason, pr }: TeamView): string | undefined {
  if (wish === null || phase !== 'done') return undefined;
  const detail = reason ?? pr;
  return `Team ${name} is ${phase}${detail ? `: ${oneLine(detail, REASON_WIDTH)}` : '.'}`;
}
