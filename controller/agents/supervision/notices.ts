// What `notify.command` is told. Each notice has a key, and is sent once while that key lasts.
import type { AgentView } from '../../../protocol/agents';
import type { ApprovalView } from '../../../protocol/approvals';
import type { Receipt } from '../../../protocol/messages';
import { fitsBase, type PullRequestView } from '../../../protocol/pull-requests';
import type { ReportedNeed } from '../../../protocol/report';
import type { TeamStatus } from '../../../protocol/runs';
import type { TeamView } from '../../../protocol/teams';
import { oneLine, plural } from '../../../protocol/text';
import { wholeRequest } from '../../../protocol/whole-request';
import { needsIn, obstacleId, type HostState } from '../../domain/needs';

const TEXT_LENGTH = 200;
/** A laptop is offline for a moment whenever it wakes. */
const OUTAGE_PATIENCE_MS = 10 * 60_000;

type NoticeEvent =
  | 'needs-you'
  | 'approval'
  | 'mail'
  | 'failed'
  | 'stalled'
  | 'done'
  | 'team-done'
  | 'team-blocked'
  | 'pr-green'
  | 'pr-merged'
  | 'pr-needs-you'
  | 'pr-unfollowed';

/** The JSON on the command's stdin. */
export interface Notification {
  event: NoticeEvent;
  /** One line for people. */
  text: string;
  workspace: string;
  host: string;
  teamName: string | null;
  approvalId: string | null;
  /** All that the approval would allow, never cut, with hidden characters made visible. */
  command: string | null;
  agent?: AgentView;
  approval?: ApprovalView;
  message?: Receipt;
  team?: TeamView;
}

export interface Notice {
  key: string;
  notification: Notification;
  /** It is told again if it ends and comes back. Other keys are remembered after they end. */
  recurs?: true;
  /** It is told only once it has lasted this long. */
  afterMs?: number;
}

export interface Knowledge {
  /** Whether genie deals with this agent's trouble by itself, or has told of it. */
  isLeftAlone: (agent: AgentView) => boolean;
  /** Rises each time that a person asks a team for more work, and not with a repair of its pull request. */
  revisionsOf: (team: TeamView) => number;
  /** The commit that genie last pushed for it. */
  pushOf: (team: TeamView) => string;
}

const EVENTS: Record<ReportedNeed['kind'], NoticeEvent> = {
  approval: 'approval',
  mail: 'mail',
  prompt: 'needs-you',
  trouble: 'needs-you',
  failed: 'failed',
  stalled: 'stalled',
  blocked: 'team-blocked',
  start: 'needs-you',
  finish: 'needs-you',
  'pull-request': 'pr-needs-you',
  unfollowed: 'pr-unfollowed',
};

/** All that holds now and is worth telling. */
export function noticesIn(state: HostState, knowledge: Knowledge): Notice[] {
  return [
    ...needsIn(state, () => '').flatMap((need) => noticesOfNeed(need, state, knowledge)),
    ...state.teams.flatMap(({ team, status }) => noticesOfTeam(team, status, knowledge)),
    ...outagesIn(state),
  ];
}

export function finishedTurn(agent: AgentView, team: TeamView | undefined): Notification {
  const name = agent.team ? `${agent.team}/${agent.name}` : agent.name;
  return { ...about(agent, team), event: 'done', text: `${name} is done`, agent };
}

/** Ask at the team's event too, since a merged team is gone a moment later. */
export function mergedNotice(team: TeamView): Notice | null {
  if (team.pullRequest?.state !== 'merged') return null;
  const text = `The pull request of ${team.name} is merged: ${team.pullRequest.url}`;
  return {
    key: `merged:${team.pullRequest.url}`,
    notification: { ...about(team, team), event: 'pr-merged', text },
  };
}

/** A request's dialog shows until a moment after its answer, and must not be told as a need of its own. */
export function dialogKeyOf(agent: AgentView): string {
  return obstacleId('prompt', agent);
}

function about(
  { workspace, host }: { workspace: string; host: string },
  team: TeamView | undefined,
): Omit<Notification, 'event' | 'text'> {
  return { workspace, host, teamName: team?.name ?? null, approvalId: null, command: null, team };
}

function noticesOfNeed(need: ReportedNeed, state: HostState, { isLeftAlone }: Knowledge): Notice[] {
  const { id, kind, title, approval } = need;
  const agent = state.agents.find((each) => each.id === need.agentId);
  if (agent && !approval && kind !== 'mail' && isLeftAlone(agent)) return [];
  const team = state.teams.find((each) => each.team.id === need.teamId)?.team;
  const detail = oneLine(need.text, TEXT_LENGTH);
  const offer = need.offer ? ` (to go on now: ${need.offer})` : '';
  const text = [oneLine(title, TEXT_LENGTH), detail].filter(Boolean).join(': ') + offer;
  const notification: Notification = { ...about(need, team), event: EVENTS[kind], text, agent };
  if (approval) {
    const command = wholeRequest(approval);
    const isCut = !detail.endsWith(command);
    Object.assign(notification, {
      event: approval.kind === 'permission' ? 'needs-you' : 'approval',
      text: `${text} (${isCut ? 'cut; ' : ''}approval ${approval.id.slice(0, 8)})`,
      approvalId: approval.id,
      command,
      approval,
    });
  }
  const letter = state.mail.find(({ message }) => message.id === need.messageId)?.message;
  if (letter) Object.assign(notification, { message: { ...letter, body: undefined } });
  // Another group that becomes ready is news too.
  let key = kind === 'start' ? `${id}:${detail}` : id;
  // A pull request beyond repair blocks its team a moment later, which is the same news.
  if (kind === 'pull-request') key = `blocked:${need.teamId ?? ''}`;
  return [{ key, notification, ...((need.agent === null || kind === 'stalled') && { recurs: true }) }];
}

function noticesOfTeam(team: TeamView, status: TeamStatus, { revisionsOf, pushOf }: Knowledge): Notice[] {
  const { id, name, phase, pr, pullRequest } = team;
  const merged = mergedNotice(team);
  const notices = merged ? [merged] : [];
  const doubt = status.concerns.length > 0 ? `, with ${plural(status.concerns.length, 'concern')}` : '';
  if (phase === 'done') {
    const detail = pr ?? (team.reason && oneLine(team.reason, TEXT_LENGTH));
    const text = `Team ${name} is done${doubt}${detail ? `: ${detail}` : ''}`;
    const notification: Notification = { ...about(team, team), event: 'team-done', text };
    notices.push({ key: `done:${id}:${revisionsOf(team)}`, notification });
  }
  if (pullRequest && isGreen(pullRequest) && (phase === 'done' || team.wish === null)) {
    const text = `The pull request of ${name} is green${doubt}: ${pullRequest.url}`;
    const notification: Notification = { ...about(team, team), event: 'pr-green', text };
    notices.push({ key: `green:${id}:${pushOf(team)}`, notification });
  }
  return notices;
}

/** Without checks there is nothing to add to the news that the team is done. */
function isGreen(pull: PullRequestView): boolean {
  return pull.state === 'open' && pull.checks === 'passing' && fitsBase(pull) && pull.needsYou === null;
}

function outagesIn({ teams }: HostState): Notice[] {
  return (['offline', 'rate-limited'] as const).flatMap((kind) => {
    const [first, ...others] = teams.filter(({ team }) => team.pullRequest?.unread?.kind === kind);
    if (!first) return [];
    const { team } = first;
    const more = others.length > 0 ? ` and ${plural(others.length, 'other team')}` : '';
    const why = oneLine(team.pullRequest?.unread?.message ?? '', TEXT_LENGTH);
    const text = `genie can't follow the pull request of ${team.name}${more}: ${why}`;
    const notification: Notification = { ...about(team, team), event: 'pr-unfollowed', text };
    return { key: `outage:${kind}`, notification, recurs: true, afterMs: OUTAGE_PATIENCE_MS };
  });
}
