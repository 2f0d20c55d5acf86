import { optionLines, type AgentView, type Prompt } from '../../protocol/agents';
import type { PullRequestView } from '../../protocol/pull-requests';
import { pullRequestNumber } from '../../protocol/report';
import { revealed } from '../../protocol/text';
import type { TeamStatus } from '../../protocol/runs';
import { NOBODY_HOME_TEXT, type TeamView } from '../../protocol/teams';
import { isTeamNeed, type Need } from '../model/need';
import { detailOf, lookOf, providerLabel } from './agent';
import { gistWithEnd } from './gist';
import { otherHostOf } from './host';
import { codeBlock, codeSpan } from './inert';
import { lookOfNeed, textOfNeed, whoNeeds } from './need';
import { factsOfPullRequest } from './pull-request';
import { spendFacts } from './spend';
import { causeOf, lookOfTeam } from './team';

const MAX_DETAIL_LENGTH = 1000;
let timeFormat: Intl.DateTimeFormat | undefined;

export function agentTooltip(agent: AgentView): string {
  const detail = agent.prompt ? promptText(agent.prompt) : shorten(detailOf(agent) ?? agent.action ?? '');
  return paragraphs(
    `${codeSpan(agent.name)} **${lookOf(agent).words}** · ${providerLabel(agent.provider)} · since ${timeOf(agent.since)}`,
    detail && codeBlock(detail),
    agent.budgetWarning ? codeBlock(`⚠ ${agent.budgetWarning}`) : '',
    facts({
      Role: agent.role,
      Model: agent.model,
      Sandbox: agent.sandboxed ? 'on' : null,
      Team: agent.team,
      Host: otherHostOf(agent),
      Folder: agent.cwd,
      ...spendFacts(agent),
    }),
  );
}

export function teamTooltip(team: TeamView, status: TeamStatus | undefined): string {
  const concerns = (status?.concerns ?? []).map(({ text }) => `⚠ ${text}`).join('\n');
  return paragraphs(
    `Team ${codeSpan(team.name)} **${lookOfTeam(team.phase, status, team.mergedInto && 'its base').words}**`,
    team.reason ? codeBlock(gistWithEnd(causeOf(team, status))) : '',
    team.nobodyHomeSince ? `${NOBODY_HOME_TEXT} Message the team to be asked again.` : '',
    team.pullRequest
      ? codeBlock(shorten(pullRequestText(team.pullRequest), 'Click the row for the rest.'))
      : '',
    concerns && codeBlock(shorten(concerns, 'Click the row for the rest.')),
    facts({
      Branch: team.branch,
      Base: team.baseRemote ? `${team.baseRemote}/${team.base}` : team.base,
      Host: otherHostOf(team),
      Worktree: team.worktree,
      Wish: team.wish,
      'Pull request': team.pr,
    }),
  );
}

function pullRequestText(pull: PullRequestView): string {
  const standing = factsOfPullRequest(pull)
    .map(({ words }) => words)
    .join(', ');
  return [`Pull request ${pullRequestNumber(pull)}: ${standing}`, pull.unread?.message, pull.needsYou]
    .filter(Boolean)
    .join('\n');
}

export function needTooltip(need: Need): string {
  const text = detailOfNeed(need);
  const approval = need.kind === 'approval' ? need.approval : null;
  return paragraphs(
    `${codeSpan(whoNeeds(need))} **${lookOfNeed(need).words}** · ${timeOf(need.since)}`,
    text && codeBlock(text),
    approval?.edits_files ? 'Click the row to see what this changes in the files.' : '',
    facts({
      Tool: approval?.tool_name ?? null,
      Host: otherHostOf(isTeamNeed(need) ? need.team : (approval ?? need.agent)),
      Folder: isTeamNeed(need) ? need.team.worktree : (need.agent?.cwd ?? need.workspace),
      'Times out': approval?.timeout_at ? timeOf(approval.timeout_at) : null,
    }),
  );
}

function detailOfNeed(need: Need): string {
  if (need.kind === 'prompt' && need.agent.prompt) return promptText(need.agent.prompt);
  const whole = textOfNeed(need);
  return need.kind === 'blocked' ? gistWithEnd(whole) : shorten(whole, 'Click the row for the rest.');
}

function promptText(prompt: Prompt): string {
  const parts = [prompt.title ?? '', prompt.text, optionLines(prompt).join('\n')].filter(Boolean);
  return revealed(parts.map((part) => shorten(part, 'Click the row for the rest.')).join('\n'));
}

function timeOf(iso: string): string {
  // Every change draws every tooltip, and making a format costs far more than using it.
  timeFormat ??= new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  const time = Date.parse(iso);
  return Number.isNaN(time) ? '' : timeFormat.format(time);
}

function shorten(text: string, rest = "The agent's terminal shows the rest."): string {
  return text.length > MAX_DETAIL_LENGTH ? `${text.slice(0, MAX_DETAIL_LENGTH)}…\n(${rest})` : text;
}

function facts(values: Record<string, string | null>): string {
  return Object.entries(values)
    .flatMap(([name, value]) => (value ? [`${name}: ${codeSpan(value)}`] : []))
    .join('  \n');
}

function paragraphs(...parts: string[]): string {
  return parts.filter(Boolean).join('\n\n');
}
