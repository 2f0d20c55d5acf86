import type { AgentView } from '../../protocol/agents';
import type { TaskState, TaskView, TeamStatus } from '../../protocol/runs';
import type { TeamPhase, TeamView } from '../../protocol/teams';
import { oneLine, plural } from '../../protocol/text';
import { ATTENTION, type Look } from './agent';
import { gistOf } from './gist';
import { dotted } from './line';
import { lookOfPullRequest, rowOfPullRequest } from './pull-request';
import { needsYouCount } from './summary';

const REASON_WIDTH = 200;

export const PHASES: Record<TeamPhase, Look> = {
  active: { words: 'active', icon: 'organization' },
  review: { words: 'in review', icon: 'git-pull-request' },
  done: { words: 'done', icon: 'check-all', color: 'testing.iconPassed' },
  blocked: { words: 'blocked', icon: 'circle-slash', color: 'list.warningForeground' },
  disbanded: { words: 'disbanded', icon: 'archive', color: 'disabledForeground' },
};

const MERGED = { icon: 'git-merge', color: 'testing.iconPassed' };
const PASSED_REVIEW: Look = { words: 'passed review', icon: 'git-pull-request-create' };

export const TASK_LOOKS: Record<TaskState, Look> = {
  waiting: { words: 'waiting', icon: 'circle-large-outline', color: 'disabledForeground' },
  ready: { words: 'ready', icon: 'play-circle' },
  working: { words: 'working', icon: 'sync~spin', color: 'charts.blue' },
  validating: { words: 'validating', icon: 'beaker', color: 'charts.blue' },
  merged: { words: 'merged', icon: 'pass-filled', color: 'testing.iconPassed' },
  blocked: { words: 'blocked', icon: 'circle-slash', color: 'list.warningForeground' },
  skipped: { words: 'skipped', icon: 'debug-step-over', color: 'descriptionForeground' },
};

/** For finished work that has concerns, in place of its green mark. */
export function doubted(look: Look): Look {
  return { ...look, icon: 'warning', color: ATTENTION };
}

/** Adds their count, so that "done" and "merged" never look cleaner than they are. */
export function withConcerns(look: Look, count: number, isFinished: boolean): Look {
  if (count === 0) return look;
  return { ...(isFinished ? doubted(look) : look), words: dotted(look.words, plural(count, 'concern')) };
}

export function lookOfTeam(phase: TeamPhase, status: TeamStatus | undefined, mergedInto?: string): Look {
  if (mergedInto)
    return withConcerns(
      { ...MERGED, words: `merged into ${mergedInto}` },
      status?.concerns.length ?? 0,
      true,
    );
  const look = phase === 'review' && status?.passedReview ? PASSED_REVIEW : PHASES[phase];
  return withConcerns(look, status?.concerns.length ?? 0, phase === 'done');
}

/** Once only its pull request is left to wait for, a team has that one's icon. Concerns are never shown as green. */
export function iconOfTeam(team: TeamView, status: TeamStatus | undefined): Look {
  const { phase, wish, pullRequest: pull } = team;
  const own = lookOfTeam(phase, status, team.mergedInto);
  if (!pull || phase === 'blocked' || (phase !== 'done' && wish !== null)) return own;
  const isRed = pull.state === 'open' && (pull.checks === 'failing' || pull.mergeable === false);
  return phase === 'done' && status?.concerns.length && !isRed ? own : lookOfPullRequest(pull);
}

/** Whether Merge is worth offering. The controller decides whether it can be done. */
export function isMergeable({ wish, phase, pullRequest, mergedInto }: TeamView): boolean {
  return (wish === null || phase === 'done') && (pullRequest?.state ?? 'closed') === 'closed' && !mergedInto;
}

/** `2 of 5 merged`; null without a wish. */
export function progressOf(status: TeamStatus | undefined): string | null {
  const groups = status?.groups ?? [];
  return groups.length > 0
    ? `${groups.filter(({ state }) => state === 'merged').length} of ${groups.length} merged`
    : null;
}

/** Why a team is in its phase, without the commands that the editor has buttons for. */
export function causeOf({ reason }: Pick<TeamView, 'reason'>, status: TeamStatus | null | undefined): string {
  return status?.cause ?? reason ?? '';
}

/** What a task does or waits for, without the command that the editor has a button for. */
export function detailOfTask({ state, detail, awaitsStart }: TaskView): string | undefined {
  if (awaitsStart) return 'Waits to be started';
  if (detail === null) return undefined;
  return state === 'waiting' || state === 'ready' ? `Waits ${detail}` : detail;
}

/** Who waits comes first, so that a collapsed team hides nobody. */
export function describeTeam(team: TeamView, members: AgentView[], status?: TeamStatus): string {
  const waiting = members.filter(({ activity }) => activity === 'needs-you').length;
  return dotted(
    team.remote === 'offline' && 'offline',
    waiting > 0 && needsYouCount(waiting),
    team.nobodyHomeSince !== undefined && 'nobody home',
    lookOfTeam(team.phase, status, team.mergedInto).words,
    team.pullRequest && rowOfPullRequest(team.pullRequest),
    team.phase === 'blocked' && team.reason
      ? gistOf(causeOf(team, status)).line
      : !team.pullRequest && (progressOf(status) ?? team.branch),
  );
}

/** One notification's text for the teams that were done at about the same time. */
export function endOfWishes(teams: TeamView[], concernsOf: (team: TeamView) => number): string {
  const [only, ...others] = teams;
  if (!only || others.length > 0) {
    const names = teams.map((team) =>
      concernsOf(team) > 0 ? `${team.name} (${plural(concernsOf(team), 'concern')})` : team.name,
    );
    return `${teams.length} teams are done: ${names.join(', ')}.`;
  }
  const doubt = concernsOf(only) > 0 ? `, with ${plural(concernsOf(only), 'concern')}` : '';
  const detail = only.reason ?? only.pr;
  return `Team ${only.name} is done${doubt}${detail ? `: ${oneLine(detail, REASON_WIDTH)}` : '.'}`;
}
