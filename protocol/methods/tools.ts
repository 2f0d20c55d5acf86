import type { MethodName } from '.';

/** The methods that `genie mcp` offers to agents, by tool name. The controller still decides what each may do. */
export const TOOLS = {
  ls: 'agents/list',
  spawn: 'agents/spawn',
  stop: 'agents/stop',
  resume: 'agents/resume',
  kill: 'agents/kill',
  answer: 'agents/answer',
  history: 'transcripts/summary',
  read: 'transcripts/range',
  send: 'messages/send',
  send_wait: 'messages/wait',
  inbox: 'messages/inbox',
  done: 'signals/done',
  approval_request: 'approvals/request',
  approval_wait: 'approvals/wait',
  approval_resolve: 'approvals/resolve',
  approval_list: 'approvals/list',
  sessions_list: 'sessions/list',
  sessions_spawn: 'sessions/spawn',
  sessions_run: 'sessions/run',
  sessions_send: 'sessions/send',
  sessions_read: 'sessions/read',
  sessions_close: 'sessions/close',
  sessions_focus: 'sessions/focus',
} as const satisfies Record<string, MethodName>;
