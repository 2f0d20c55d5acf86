import type { Report, ReportedNeed, ReportedTeam } from '../../protocol/report';
import { oneLine, plural } from '../../protocol/text';
import { formatCost } from '../../protocol/usage';
import type { ReportAction } from '../webviews/contracts';
import type { Look } from './agent';
import { lookOfPullRequest } from './pull-request';
import { choicesOf } from './prompt';
import { doubted, PHASES } from './team';

const LABEL_LENGTH = 80;

export const NEED_ICONS: Record<ReportedNeed['kind'], string> = {
  approval: 'shield',
  mail: 'mail',
  prompt: 'question',
  trouble: 'warning',
  failed: 'error',
  stalled: 'watch',
  blocked: 'circle-slash',
  start: 'play-circle',
  finish: 'git-pull-request-create',
  'pull-request': 'git-pull-request',
  unfollowed: 'debug-disconnect',
};

export interface Offer {
  action: ReportAction;
  label: string;
  /** For `answer`. */
  choice?: string;
  /** It changes something, which Restricted Mode forbids. */
  changes: boolean;
}

export function repositoryName({
  workspace,
  host,
  remote,
}: Pick<ReportedNeed, 'workspace'> & Partial<ReportedNeed>): string {
  const name = workspace.slice(workspace.lastIndexOf('/') + 1);
  return remote ? `${name} on ${host ?? ''}` : name;
}

export function lookOfOutcome({ phase, pullRequest, concerns }: ReportedTeam): Look {
  if (pullRequest?.state === 'merged') return lookOfPullRequest(pullRequest);
  return phase === 'done' && concerns.length > 0 ? doubted(PHASES.done) : PHASES[phase];
}

/** A prompt is answered on the page, so none of it is out of sight. A check's output is folded, as in the Team panel. */
export function layoutOf({ kind, text }: ReportedNeed): 'whole' | 'folded' | 'scrolling' {
  if (kind === 'prompt') return 'whole';
  return kind === 'blocked' && text.includes('```') ? 'folded' : 'scrolling';
}

/** What the options' buttons have no room for: descriptions, and the end of a long label. */
export function notesOnOptions({ prompt }: ReportedNeed): string[] {
  return choicesOf({ prompt: prompt ?? null, reason: null })
    .options.filter(({ label, description }) => description !== '' || label.length > LABEL_LENGTH)
    .map(({ label, description }) => (description ? `${label}: ${description}` : label));
}

/** `isOpen`: its repository is open in this window, whose own commands can then take over. */
export function actionsFor(need: ReportedNeed, isOpen: boolean): Offer[] {
  const look = (action: ReportAction, label: string): Offer => ({ action, label, changes: false });
  const isReachable = need.runOn === undefined && need.remote !== 'offline';
  const hasSubject = (need.teamId ?? need.agentId) !== null;
  return [
    ...(isReachable ? remediesFor(need, isOpen) : []),
    ...(need.pullRequestUrl === undefined ? [] : [look('browse', 'Open on GitHub')]),
    ...(isOpen && hasSubject ? [look('show', 'Show')] : []),
    ...(!isOpen && !need.remote ? [look('show', 'Open Repository')] : []),
  ];
}

function remediesFor({ kind, prompt }: ReportedNeed, isOpen: boolean): Offer[] {
  const offer = (action: ReportAction, label: string): Offer => ({ action, label, changes: true });
  switch (kind) {
    case 'approval':
      return [offer('allow', 'Allow'), offer('deny', 'Deny')];
    case 'mail':
      return [offer('markRead', 'Mark as Read')];
    case 'failed':
      return [offer('resume', 'Resume')];
    case 'prompt': {
      const { options, takesSeveral } = choicesOf({ prompt: prompt ?? null, reason: null });
      if (takesSeveral) return [];
      return options.map(({ number, label }) => ({
        ...offer('answer', oneLine(label, LABEL_LENGTH)),
        choice: String(number),
      }));
    }
    case 'blocked':
      return [offer('continue', 'Continue')];
    case 'start':
      return isOpen ? [offer('startGroup', 'Start Group')] : [];
    case 'finish':
      return isOpen ? [offer('openPullRequest', 'Open Pull Request')] : [];
    case 'pull-request':
      return isOpen ? [offer('reviseTeam', 'Send a Fix Agent…')] : [];
    default:
      return [];
  }
}

/** What to say to someone who comes back. Null if nothing needs them, and nothing has ended since they left. */
export function welcomeBack(report: Report): string | null {
  const { needsYou, teams, periodCostUsd, costIsEstimate, usageIsLowerBound, since } = report;
  const ended = teams.filter(
    ({ phase, changedAt }) => (phase === 'done' || phase === 'disbanded') && changedAt >= since,
  );
  const merged = ended.filter(({ outcome }) => outcome === 'merged').length;
  const done = ended.filter(({ outcome }) => outcome === 'done').length;
  const news = [
    needsYou.length > 0 &&
      `${plural(needsYou.length, 'thing')} ${needsYou.length === 1 ? 'needs' : 'need'} you`,
    done > 0 && `${plural(done, 'team')} ${done === 1 ? 'is' : 'are'} done`,
    merged > 0 && `${plural(merged, 'pull request')} ${merged === 1 ? 'is' : 'are'} merged`,
  ].filter(Boolean);
  if (news.length === 0) return null;
  const cost = `${usageIsLowerBound ? 'At least ' : ''}${formatCost(periodCostUsd, costIsEstimate)}`;
  const spent = periodCostUsd > 0 ? ` ${cost} was spent while you were away.` : '';
  return `Welcome back: ${news.join(', ')}.${spent}`;
}
