import type { AgentView } from '../../protocol/agents';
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

/** Who waits comes first, so that a collapsed team hides nobody. */
export function describeTeam(team: TeamView, members: AgentView[]): string {
  const waiting = members.filter(({ activity }) => activity === 'needs-you').length;
  return [
    waiting > 0 && needsYouCount(waiting),
    PHASES[team.phase].words,
    team.phase === 'blocked' && team.reason ? oneLine(team.reason, REASON_WIDTH) : team.branch,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** Undefined while the team is at work, or has no wish. */
export function endOfWish({ name, wish, phase, reason, pr }: TeamView): string | undefined {
  if (wish === null || (phase !== 'done' && phase !== 'blocked')) return undefined;
  const detail = reason ?? pr;
  return `Team ${name} is ${phase}${detail ? `: ${oneLine(detail, REASON_WIDTH)}` : '.'}`;
}
