// Lists what waits for a person by the rules of protocol/waiting.ts, each with the command that answers it.
import { offeredFork, type AgentView } from '../../protocol/agents';
import type { ApprovalView } from '../../protocol/approvals';
import { COUNCIL_SOURCE } from '../../protocol/council';
import { atHost, type Presence } from '../../protocol/hosts';
import type { MessageView } from '../../protocol/messages';
import type { ReportedNeed } from '../../protocol/report';
import type { TeamStatus } from '../../protocol/runs';
import { offeredIn } from '../../protocol/sandbox';
import type { TeamView } from '../../protocol/teams';
import { plural, shellQuote } from '../../protocol/text';
import {
  blockedTasks,
  groupsToStart,
  obstacleOf,
  waitsOf,
  type Obstacle,
  type TeamWait,
} from '../../protocol/waiting';
import { groupLabel } from '../../protocol/wishes';
import { addressOf } from './pull-request';

/** What one host has at present. Team names are unique within it. */
export interface HostState {
  host: string;
  /** Set only for another host. */
  remote?: Presence;
  /** It is another host, and takes no requests from this one. */
  isClosed?: boolean;
  agents: AgentView[];
  teams: { team: TeamView; status: TeamStatus }[];
  approvals: { workspace: string; approval: ApprovalView }[];
  mail: { workspace: string; message: MessageView }[];
}

type Wording = Pick<ReportedNeed, 'title' | 'text' | 'command'>;
type Subject = Pick<ReportedNeed, 'team' | 'teamId' | 'agent' | 'agentId'>;

const SHORT_ID = 8;

/** `sinceOf` says since when a team has waited, which its view does not. */
export function needsIn(
  state: HostState,
  sinceOf: (team: TeamView, kind: TeamWait) => string,
): ReportedNeed[] {
  const { host, remote, agents, teams, approvals, mail } = state;
  const place = { host, ...(remote && { remote }) };
  const placed = { ...place, ...(state.isClosed && { runOn: host }) };
  const pending = approvals.map(({ approval }) => approval);
  const subjectOf = (name: string, agent: AgentView | undefined): Subject => ({
    team: agent?.team ?? null,
    teamId: teams.find(({ team }) => team.name === agent?.team)?.team.id ?? null,
    agent: name,
    agentId: agent?.id ?? null,
  });
  const who = ({ team, agent }: Subject): string => {
    const name = [team, agent].filter(Boolean).join('/');
    return remote ? atHost(name, host) : name;
  };

  const requests = approvals.map(({ workspace, approval }): ReportedNeed => {
    const agent = agents.find(({ id }) => id === approval.agent_id);
    const subject = subjectOf(approval.agent_name, agent);
    return {
      id: `approval:${approval.id}`,
      kind: 'approval',
      since: approval.created_at,
      workspace,
      ...placed,
      ...subject,
      title: `${who(subject)} needs approval`,
      text: requestLine(approval),
      command: `genie approval resolve ${approval.id.slice(0, SHORT_ID)} --decision allow`,
      approval,
    };
  });

  const letters = mail.map(({ workspace, message }): ReportedNeed => {
    const senders = agents.filter((agent) => agent.workspace === workspace && agent.name === message.from);
    const subject = subjectOf(message.from, senders.length === 1 ? senders[0] : undefined);
    return {
      id: `mail:${message.id}`,
      kind: 'mail',
      since: message.createdAt,
      workspace,
      ...placed,
      ...subject,
      title: `${who(subject)} wrote to you`,
      text: message.body,
      command: 'genie inbox --everywhere',
      messageId: message.id,
    };
  });

  const obstacles = agents.flatMap((agent): ReportedNeed[] => {
    const kind = agent.source === COUNCIL_SOURCE ? null : obstacleOf(agent, pending);
    if (!kind) return [];
    const { id, since, workspace, prompt } = agent;
    const subject = subjectOf(agent.name, agent);
    const wording = obstacleWording(
      kind,
      agent,
      who(subject),
      agent.team && who({ ...subject, agent: null }),
    );
    const need = { id: obstacleId(kind, agent), kind, since, workspace, ...placed, ...subject, ...wording };
    const offer = offeredFork(agent);
    return [{ ...need, agentId: id, ...(prompt && { prompt }), ...(offer && { offer }) }];
  });

  const ofTeam = ({ id, name }: TeamView): Subject => ({
    team: name,
    teamId: id,
    agent: null,
    agentId: null,
  });
  const waits = teams.flatMap(({ team, status }) =>
    waitsOf(team, status, agents).map((kind): ReportedNeed => ({
      id: `${kind}:${team.id}`,
      kind,
      since: sinceOf(team, kind),
      workspace: team.workspace,
      ...placed,
      ...ofTeam(team),
      ...waitWording(kind, team, status, who(ofTeam(team))),
      ...(team.pullRequest?.needsYou && { pullRequestUrl: team.pullRequest.url }),
    })),
  );

  // One sign-out stops them all, and is one thing to mend.
  const unread = teams
    .map(({ team }) => team)
    .filter(({ pullRequest }) => isLasting(pullRequest?.unread?.kind));
  const unfollowed = [...new Set(unread.map(causeOfUnread))].flatMap((cause): ReportedNeed[] => {
    const [team, ...others] = unread.filter((each) => causeOfUnread(each) === cause);
    if (!team) return [];
    const more = others.length > 0 ? ` and ${plural(others.length, 'other team')}` : '';
    return [
      {
        id: `unfollowed:${host}:${cause}`,
        kind: 'unfollowed',
        since: sinceOf(team, 'pull-request'),
        workspace: team.workspace,
        ...place,
        ...(remote && { runOn: host }),
        ...ofTeam(team),
        title: `genie can't follow the pull request of ${who(ofTeam(team))}${more}`,
        text: team.pullRequest?.unread?.message ?? '',
        command:
          cause === team.id
            ? `genie status ${shellQuote(team.name)}`
            : `gh auth login --hostname ${shellQuote(cause)}`,
      },
    ];
  });

  return [...requests, ...letters, ...obstacles, ...waits, ...unfollowed];
}

export function obstacleId(kind: Obstacle, { id, prompt, since }: AgentView): string {
  return `${kind}:${id}:${prompt?.id ?? ''}:${since}`;
}

/** A command as it is, and anything else after its tool's name. It may be cut. */
export function requestLine({ tool_name: tool, tool_input_preview: preview }: ApprovalView): string {
  return tool === 'Bash' ? preview : `${tool}: ${preview}`;
}

/** Being offline or rate-limited passes by itself. */
function isLasting(kind: string | undefined): boolean {
  return kind === 'signed-out' || kind === 'error';
}

/** The GitHub host that gh is signed out of, or else the team's id. */
function causeOfUnread({ id, pullRequest: pull }: TeamView): string {
  return (pull?.unread?.kind === 'signed-out' ? addressOf(pull.url)?.host : undefined) ?? id;
}

/** An id finds its agent from any folder, which a name does not. */
function obstacleWording(kind: Obstacle, agent: AgentView, who: string, team: string | null): Wording {
  const { prompt, reason, statusDetail, stalled } = agent;
  const id = agent.id.slice(0, SHORT_ID);
  if (kind === 'failed')
    return { title: `${who} has failed`, text: statusDetail ?? '', command: `genie resume ${id}` };
  if (kind === 'stalled')
    return { title: `${who} has stalled`, text: stalled ?? '', command: `genie read ${id} --screen` };
  const text = prompt?.text ?? '';
  if (kind === 'prompt') {
    const command = `genie answer ${id} <choice> --prompt ${shellQuote(prompt?.id ?? '')}`;
    return { title: `${who} waits for an answer`, text, command };
  }
  if (reason !== 'budget') {
    const title = `${who} ${reason === 'limit' ? 'is at a usage limit' : 'stopped at an error'}`;
    return { title, text, command: `genie send 'Go on' --to ${id}` };
  }
  // The hold's text has the command for whichever budget is used up, its own or its team's.
  const owner = team !== null && text.includes('--team') ? `--team ${shellQuote(team)}` : id;
  const limit = text.includes('--tokens') ? '--tokens <count>' : '--usd <dollars>';
  return { title: `${who} is at its budget`, text, command: `genie budget ${owner} ${limit}` };
}

function waitWording(kind: TeamWait, team: TeamView, status: TeamStatus, who: string): Wording {
  const name = shellQuote(who);
  switch (kind) {
    case 'start': {
      const groups = groupsToStart(status);
      const command = `genie work ${shellQuote(groups[0]?.id ?? '')} --team ${name}`;
      return {
        title: `${who} waits for a group to be started`,
        text: groups.map(groupLabel).join(', '),
        command,
      };
    }
    case 'finish':
      return {
        title: `${who} passed its review`,
        text: 'Its pull request is still to be opened.',
        command: `genie team pr ${name}`,
      };
    case 'pull-request':
      return {
        title: `${who} has a pull request that genie can't mend`,
        text: team.pullRequest?.needsYou ?? '',
        command: mendingCommand(team, name),
      };
    case 'blocked': {
      const isWhole = team.phase === 'blocked';
      const groups = blockedTasks(status).map((task) => `${groupLabel(task)}. ${task.detail ?? ''}`);
      return {
        title: `${who} ${isWhole ? 'is blocked' : 'has a blocked group'}`,
        text: isWhole ? (status.cause ?? team.reason ?? '') : groups.join('\n'),
        command: ['genie team continue', name, ...flagsToContinue(status)].join(' '),
      };
    }
  }
}

/** Some things are mended only on GitHub, such as a run that awaits approval. The need's text then offers no revision. */
function mendingCommand({ pullRequest: pull }: TeamView, name: string): string {
  if (!pull?.needsYou?.includes('genie team revise'))
    return `gh pr view ${shellQuote(pull?.url ?? '')} --web`;
  return `genie team revise ${name} ${pull.checks === 'failing' ? '--ci' : '<text>'}`;
}

function flagsToContinue({ needsMessage, refused }: TeamStatus): string[] {
  if (needsMessage) return ['--message <text>'];
  return offeredIn(refused).map((entry) => `--open ${shellQuote(entry)}`);
}
