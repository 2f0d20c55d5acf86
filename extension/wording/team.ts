import type { AgentView } from '../../protocol/agents';
import type { TeamPhase, TeamView } from '../../protocol/teams';
import type { Look } from './agent';
import { needsYouCount } from './summary';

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
  return [waiting > 0 && needsYouCount(waiting), PHASES[team.phase].words, team.branch]
    .filter(Boolean)
    .join(' · ');
}
