import type { Activity, AgentStatus, AgentView, NeedsYouReason, ProviderName } from '../../protocol/agents';
import { oneLine } from '../../protocol/text';
import { otherHostOf } from './host';
import { dotted, spoken } from './line';
import { shortSpend } from './spend';

/** How a state shows: its words, a codicon and a theme colour. */
export interface Look {
  words: string;
  icon: string;
  color?: string;
}

const PROVIDER_LABELS = new Map([
  ['claude', 'Claude Code'],
  ['codex', 'Codex'],
  ['gemini', 'Gemini CLI'],
  ['opencode', 'OpenCode'],
  ['copilot', 'Copilot CLI'],
  ['shell', 'Shell'],
]);

export function providerLabel(name: ProviderName): string {
  return PROVIDER_LABELS.get(name) ?? name;
}

export const ATTENTION = 'list.warningForeground';
const DESCRIPTION_WIDTH = 80;

const STATES: Record<Exclude<AgentStatus, 'running'> | Activity, Look> = {
  starting: { words: 'starting', icon: 'loading~spin' },
  idle: { words: 'idle', icon: 'circle-large-outline' },
  working: { words: 'working', icon: 'sync~spin', color: 'charts.blue' },
  done: { words: 'done', icon: 'pass', color: 'testing.iconPassed' },
  'needs-you': { words: 'needs you', icon: 'bell-dot', color: ATTENTION },
  suspended: { words: 'suspended', icon: 'debug-pause', color: 'disabledForeground' },
  stopped: { words: 'stopped', icon: 'stop-circle', color: 'disabledForeground' },
  failed: { words: 'failed', icon: 'error', color: 'list.errorForeground' },
  killed: { words: 'killed', icon: 'circle-slash', color: 'disabledForeground' },
};

const REASONS: Record<NeedsYouReason, Omit<Look, 'color'>> = {
  approval: { words: 'needs approval', icon: 'shield' },
  question: { words: 'has a question', icon: 'question' },
  dialog: { words: 'waits at a dialog', icon: 'bell-dot' },
  error: { words: 'hit an error', icon: 'warning' },
  limit: { words: 'hit a usage limit', icon: 'watch' },
  budget: { words: 'reached its budget', icon: 'credit-card' },
};

const STALLED: Look = { words: 'seems stalled', icon: 'clock', color: ATTENTION };
const INTERRUPTED: Look = { words: 'interrupted', icon: 'circle-large-outline' };

export function lookOf({ status, activity, reason, stalled, interrupted, remote }: AgentView): Look {
  if (stalled) return STALLED;
  const isCutShort = interrupted && (activity === 'done' || activity === 'idle');
  const look = isCutShort ? INTERRUPTED : STATES[status === 'running' ? (activity ?? 'starting') : status];
  const shown = activity === 'needs-you' && reason ? { ...look, ...REASONS[reason] } : look;
  // It is only the host's last word, so nothing spins.
  return remote === 'offline' ? { ...shown, icon: 'debug-disconnect', color: 'disabledForeground' } : shown;
}

export function hasConversation({ provider }: AgentView): boolean {
  return provider !== 'shell';
}

/** A turn also goes on while it waits for an approval or an answer. */
export function isInTurn(agent: AgentView): boolean {
  const { activity, reason } = agent;
  return hasConversation(agent) && (activity === 'working' || reason === 'approval' || reason === 'question');
}

/** What it waits for, or why it is not running. This is foreign text. */
export function detailOf({ status, statusDetail, prompt }: AgentView): string | null {
  return status === 'running' ? (prompt?.text ?? null) : statusDetail;
}

/** One line: `done · $0.42 · Codex`, `$0.42 · Running npm test`, or `needs approval · npm test`. */
export function describeAgent(agent: AgentView): string {
  const isUrgent = agent.activity === 'needs-you' || agent.status === 'failed';
  const detail = isUrgent ? oneLine(detailOf(agent) ?? '', DESCRIPTION_WIDTH) : '';
  const parts = agent.action
    ? [shortSpend(agent), agent.action]
    : [lookOf(agent).words, detail, shortSpend(agent), !detail && providerLabel(agent.provider)];
  return dotted(otherHostOf(agent), ...parts);
}

export function terminalName(agent: AgentView): string {
  return `${agent.name} · ${lookOf(agent).words}`;
}

export function spokenAgent(agent: AgentView): string {
  const team = agent.team ? ` of team ${agent.team}` : '';
  // The row leaves the state to its icon while it shows an action.
  const state = spoken(describeAgent({ ...agent, action: null }));
  return `${agent.name}, agent${team}, ${state}${agent.action ? `, ${agent.action}` : ''}`;
}
