import { wholeInput } from '../../protocol/approvals';
import { referenceTo, type Placed } from '../../protocol/hosts';
import { oneLine, revealed } from '../../protocol/text';
import { blockedTasks, groupsToStart } from '../../protocol/waiting';
import { groupLabel } from '../../protocol/wishes';
import type { MailNeed, Need, TeamNeed } from '../model/need';
import { ATTENTION, detailOf, lookOf, type Look } from './agent';
import { approvalLine } from './approval';
import { gistOf } from './gist';
import { dotted } from './line';
import { rowOfPullRequest } from './pull-request';
import { causeOf, PHASES } from './team';

const LINE_WIDTH = 200;
const MAX_NAMES = 4;

export function lookOfNeed(need: Need): Look {
  switch (need.kind) {
    case 'approval':
      return { words: 'needs approval', icon: 'shield', color: ATTENTION };
    case 'mail':
      return { words: 'wrote to you', icon: 'mail', color: 'charts.blue' };
    case 'finished':
      if (need.agent.interrupted) return lookOf(need.agent);
      return { words: 'finished', icon: 'pass', color: 'testing.iconPassed' };
    case 'blocked':
      return {
        ...PHASES.blocked,
        words: need.team.phase === 'blocked' ? 'is blocked' : 'has a blocked group',
      };
    case 'start':
      return { words: 'waits for you to start a group', icon: 'play-circle', color: ATTENTION };
    case 'pull-request':
      return {
        words: 'needs you for its pull request',
        icon: 'git-pull-request',
        color: 'testing.iconFailed',
      };
    case 'finish':
      return { words: 'passed its review', icon: 'git-pull-request-create', color: ATTENTION };
    default:
      return lookOf(need.agent);
  }
}

/** With its team, since names repeat from team to team. Another host's team has that host in its name. */
export function whoNeeds({
  name,
  agent,
  approval,
}: Pick<Need, 'name' | 'agent'> & { approval?: Placed & { subagent?: string } }): string {
  const { host = '', remote } = approval ?? agent ?? {};
  const alone = referenceTo({ name, host, remote });
  const who = agent?.team ? `${agent.team}/${name}` : alone;
  return revealed(oneLine(approval?.subagent ? `${who} (${approval.subagent})` : who, LINE_WIDTH));
}

/** What it is about, at full length. This is foreign text. */
export function textOfNeed(need: Need): string {
  switch (need.kind) {
    case 'approval':
      return wholeInput(need.approval);
    case 'mail':
      return need.message.body ?? '';
    case 'blocked':
    case 'start':
    case 'finish':
    case 'pull-request':
      return textOfTeamNeed(need);
    case 'stalled':
      return need.agent.stalled ?? '';
    case 'finished':
      return '';
    default:
      return detailOf(need.agent) ?? '';
  }
}

function textOfTeamNeed({ kind, team, status }: TeamNeed): string {
  if (kind === 'pull-request') return team.pullRequest?.needsYou ?? '';
  if (kind === 'finish') return 'Open its pull request to finish.';
  if (!status || team.phase === 'blocked') return causeOf(team, status);
  return kind === 'start'
    ? groupsToStart(status).map(groupLabel).join(', ')
    : blockedTasks(status)
        .map((task) => `${groupLabel(task)}. ${task.detail ?? ''}`)
        .join('\n');
}

function lineOf(need: Need): string {
  if (need.kind === 'approval') return approvalLine(need.approval, need.agent?.cwd);
  const text = textOfNeed(need);
  if (need.kind === 'blocked') return gistOf(text).line;
  return oneLine(need.kind === 'prompt' ? revealed(text) : text, LINE_WIDTH);
}

/** A row has little room, so the icon alone tells a command from a question or from mail. */
export function describeNeed(need: Need): string {
  const [words, line] = [lookOfNeed(need).words, lineOf(need)];
  if (need.kind === 'start') return `Start ${line}`;
  if (need.kind === 'pull-request' && need.team.pullRequest) return rowOfPullRequest(need.team.pullRequest);
  const speaksForItself = need.kind === 'approval' || need.kind === 'prompt' || need.kind === 'mail';
  return speaksForItself ? line || words : dotted(words, line);
}

export function spokenNeed(need: Need): string {
  return [whoNeeds(need), lookOfNeed(need).words, lineOf(need)].filter(Boolean).join(', ');
}

/** One notification's text for all that came at once. */
export function announcement(needs: Need[]): string {
  const headline = (need: Need): string => `${whoNeeds(need)} ${lookOfNeed(need).words}`;
  const [only] = needs;
  if (only && needs.length === 1) {
    const line = lineOf(only);
    return line ? `${headline(only)}: ${line}` : `${headline(only)}.`;
  }
  const headlines = [...new Set(needs.map(headline))];
  const rest = headlines.length > MAX_NAMES ? `, and ${headlines.length - MAX_NAMES} more` : '';
  return `${needs.length} things need you: ${headlines.slice(0, MAX_NAMES).join(', ')}${rest}.`;
}

export function mailReport(need: MailNeed): string {
  return `From ${whoNeeds(need)}, ${new Date(need.since).toLocaleString()}\n\n${textOfNeed(need)}\n`;
}
