import { NOBODY_HOME } from '../../../protocol/approvals';
import { messageOf } from '../../../protocol/errors';
import { openEnvelope } from '../../../protocol/messages';
import { oneLine } from '../../../protocol/text';
import type { SettingsReader } from '../../config/settings/reader';
import type { AgentEvent } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';
import type { Approval, ApprovalVerdict } from '../../entities/approval';
import type { Team } from '../../entities/team';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Teams } from '../../state/teams/teams';
import type { Log } from '../../support/log';
import type { AgentRules } from './agent-rules';

const MAX_RULES_LENGTH = 1500;
/** An approval's two times are taken a moment apart. */
const SLACK_MS = 500;
/** Providers put their own prompts, such as a finished task's notice, in a tag. A person's paste has one too. */
const PROVIDERS_OWN = /^\s*<(?!pasted_content)[a-z]+[-_][\w-]+[\s>]/;

export interface AttendanceDependencies {
  registry: AgentRegistry;
  teams: Teams;
  settings: SettingsReader;
  rules: AgentRules;
  log: Log;
}

type Request = Pick<Approval, 'kind' | 'agentId' | 'timeoutAt' | 'defaultAction'> &
  Partial<Pick<Approval, 'requesterId'>>;

/** Knows for each team whether anybody answers: nobody does from one of its requests' time-out until a person acts. */
export class Attendance {
  constructor(private readonly deps: AttendanceDependencies) {}

  /** The verdict on a request that no rule decides, if it is not to wait. One that would lapse into an allow still waits. */
  refusalOf(request: Request): ApprovalVerdict | undefined {
    const agent = this.askerOf(request);
    const lapsesIntoAllow = request.defaultAction === 'allow' && request.timeoutAt !== null;
    if (!agent || !this.teamOf(agent)?.nobodyHomeSince || lapsesIntoAllow) return undefined;
    return { decision: 'deny', by: NOBODY_HOME, reason: this.adviceFor(agent) };
  }

  /** Call it before a time-out denies. Never rejects, since the denial must not depend on it. */
  async noteTimeOut(approval: Approval): Promise<void> {
    const agent = this.askerOf(approval);
    const team = agent && this.teamOf(agent);
    if (team && !team.nobodyHomeSince && !this.wasHurried(approval)) await this.store(team, new Date());
  }

  /** Never rejects, since what the person asked for must not depend on it. */
  async notePerson(teamName: string | null | undefined): Promise<void> {
    const team = teamName ? this.deps.teams.find(teamName) : undefined;
    if (team?.nobodyHomeSince) await this.store(team, null);
  }

  /** A prompt that is no mail was typed in the pane, unless the agent also prompts itself on a schedule. */
  async onEvents(agent: Agent, events: AgentEvent[]): Promise<void> {
    const isTyped = (event: AgentEvent): boolean =>
      event.type === 'prompt' && !PROVIDERS_OWN.test(event.text) && !holdsMail(event.text);
    if (!agent.progress.hasScheduledJobs && events.some(isTyped)) await this.notePerson(agent.team);
  }

  /** A request that was made with `genie approval request` is its maker's, in whatever name. */
  askerOf({ kind, agentId, requesterId }: Request): Agent | undefined {
    return this.deps.registry.get((kind === 'request' ? requesterId : agentId) ?? undefined);
  }

  private teamOf({ team }: Agent): Team | undefined {
    return team === null ? undefined : this.deps.teams.find(team);
  }

  /** A time-out that the agent has shortened does not show that nobody is there. */
  private wasHurried({ kind, workspace, createdAt, timeoutAt }: Approval): boolean {
    const usualMs = (this.deps.settings.ifReadable(workspace)?.permissions.timeout ?? 0) * 1000;
    return kind === 'request' && Number(timeoutAt) - Number(createdAt) + SLACK_MS < usualMs;
  }

  private adviceFor(agent: Agent): string {
    const allowed = [
      ...new Set([...(agent.options.grants?.allow ?? []), ...this.deps.rules.of(agent).allow]),
    ];
    const checks = agent.options.grants?.commands.length ? ', the checks exactly as written' : '';
    const free = agent.options.sandbox
      ? 'commands that stay inside your sandbox'
      : 'reading files in your folder';
    const byRule =
      allowed.length > 0
        ? `, and what these rules cover: ${oneLine(allowed.join(', '), MAX_RULES_LENGTH)}`
        : '';
    return [
      'Nobody is there to answer, so whatever needs an approval is refused at once, and the user is shown each refusal.',
      `You may still use what needs none, such as ${free}, genie's own commands${checks}${byRule}.`,
      'Do not ask again, and do not try to get around it. Go on without it or, if you cannot, signal `blocked` and say what you need.',
    ].join(' ');
  }

  private async store(team: Team, nobodyHomeSince: Date | null): Promise<void> {
    const { teams, log } = this.deps;
    await teams
      .update(team, { nobodyHomeSince })
      .catch((error: unknown) =>
        log.error(`Could not note who attends the team ${team.name}`, messageOf(error)),
      );
  }
}

/** Claude Code wraps a long paste, so the envelope may follow a tag. */
function holdsMail(prompt: string): boolean {
  return openEnvelope(prompt.slice(Math.max(0, prompt.indexOf('[genie mail ')))).from !== null;
}
