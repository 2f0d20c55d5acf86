import type { MethodName } from '../../../protocol/methods';

/**
 * All that one host may ask of another, with the parameter that says whose it is. A method that is not here
 * runs only for this host's own clients: trust, settings, roles, signals and the controller itself.
 */
export const ROUTES = {
  'agents/spawn': 'host',
  'agents/stop': 'agent',
  'agents/resume': 'agent',
  'agents/resumeAll': 'team',
  'agents/kill': 'agent',
  'agents/answer': 'agent',
  'agents/screen': 'agent',
  'transcripts/select': 'agent',
  'transcripts/page': 'agent',
  'transcripts/wait': 'agent',
  'transcripts/range': 'agent',
  'transcripts/find': 'agent',
  'transcripts/summary': 'agent',
  'transcripts/pane': 'agent',
  'search/find': 'agent',
  'usage/report': 'agent',
  'budgets/get': 'agent',
  'budgets/set': 'agent',
  'messages/inbox': 'agent',
  'messages/send': 'team',
  'messages/markRead': 'message',
  'approvals/wait': 'approval',
  'approvals/resolve': 'approval',
  'sessions/send': 'link',
  'sessions/read': 'link',
  'review/changes': 'agent',
  'review/file': 'agent',
  'review/send': 'agent',
  'teams/hire': 'team',
  'teams/fire': 'agent',
  'teams/done': 'team',
  'teams/disband': 'team',
  'runs/wait': 'team',
  'runs/work': 'team',
  'runs/reset': 'team',
  'runs/continue': 'team',
  'runs/pr': 'team',
  'runs/revise': 'team',
} as const satisfies Partial<Record<MethodName, Route>>;

/** `agent` and `host` fall back on `team` where they are left out. */
export type Route = 'host' | 'agent' | 'link' | 'team' | 'approval' | 'message';
export type Forwardable = keyof typeof ROUTES;

export function isForwardable(method: string): method is Forwardable {
  return Object.hasOwn(ROUTES, method);
}
