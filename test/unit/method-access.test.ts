// These lists are spelled out on purpose: whoever lets agents or other hosts do more has to say so here too.
import assert from 'node:assert/strict';
import { BUILT_IN_ALLOW } from '../../controller/domain/built-in-rules';
import { isForwardable, ROUTES } from '../../controller/fleet/hosts/routes';
import { methods } from '../../protocol/methods';
import { TOOLS } from '../../protocol/methods/tools';

describe('the definitions of methods', () => {
  it('let agents run exactly these verbs without a prompt', () => {
    const verbs = [
      'adopt',
      'agent ls',
      'answer',
      'approval',
      'blocked',
      'chat',
      'council',
      'done',
      'fork',
      'history',
      'hosts',
      'inbox',
      'interrupt',
      'kill',
      'ls',
      'read',
      'report',
      'reset',
      'resume',
      'search',
      'send',
      'sessions',
      'spawn',
      'status',
      'stop',
      'team continue',
      'team done',
      'team fire',
      'team hire',
      'team ls',
      'team pr',
      'usage',
      'verdict',
      'wish check',
      'wish ls',
      'work',
    ];
    assert.deepEqual(
      [...BUILT_IN_ALLOW].sort(),
      [...verbs.map((verb) => `Bash(genie ${verb}:*)`), 'mcp__genie'].sort(),
    );
  });

  it('offer exactly these MCP tools', () => {
    assert.deepEqual(TOOLS, {
      adopt: 'adoptions/create',
      adopt_ls: 'adoptions/list',
      agent_ls: 'roles/list',
      answer: 'agents/answer',
      approval_list: 'approvals/list',
      approval_request: 'approvals/request',
      approval_resolve: 'approvals/resolve',
      approval_wait: 'approvals/wait',
      blocked: 'signals/blocked',
      chat: 'chat/list',
      council: 'council/ask',
      done: 'signals/done',
      fork: 'forks/create',
      history: 'transcripts/summary',
      hosts: 'hosts/list',
      inbox: 'messages/inbox',
      interrupt: 'agents/interrupt',
      kill: 'agents/kill',
      ls: 'agents/list',
      read: 'transcripts/range',
      report: 'report/get',
      reset: 'runs/reset',
      resume: 'agents/resume',
      search: 'search/find',
      send: 'messages/send',
      send_wait: 'messages/wait',
      sessions_close: 'sessions/close',
      sessions_focus: 'sessions/focus',
      sessions_list: 'sessions/list',
      sessions_read: 'sessions/read',
      sessions_run: 'sessions/run',
      sessions_send: 'sessions/send',
      sessions_spawn: 'sessions/spawn',
      sessions_watch: 'sessions/watch',
      spawn: 'agents/spawn',
      status: 'runs/status',
      stop: 'agents/stop',
      team_continue: 'runs/continue',
      team_done: 'teams/done',
      team_fire: 'teams/fire',
      team_hire: 'teams/hire',
      team_ls: 'teams/list',
      team_pr: 'runs/pr',
      usage: 'usage/report',
      verdict: 'signals/verdict',
      wish_check: 'wishes/check',
      wish_ls: 'wishes/list',
      work: 'runs/work',
    });
  });

  it('give no two tools the same name', () => {
    const names = Object.values(methods).flatMap(({ access }) => ('tool' in access ? [access.tool] : []));
    assert.deepEqual(names, [...new Set(names)]);
  });

  it('let another host ask exactly these methods', () => {
    assert.deepEqual(ROUTES, {
      'agents/answer': 'agent',
      'agents/interrupt': 'agent',
      'agents/kill': 'agent',
      'agents/promptEnd': 'agent',
      'agents/resume': 'agent',
      'agents/resumeAll': 'team',
      'agents/screen': 'agent',
      'agents/spawn': 'host',
      'agents/stop': 'agent',
      'approvals/resolve': 'approval',
      'approvals/show': 'approval',
      'approvals/wait': 'approval',
      'budgets/get': 'agent',
      'budgets/set': 'agent',
      'forks/create': 'agent',
      'messages/inbox': 'agent',
      'messages/markRead': 'message',
      'messages/send': 'team',
      'review/changes': 'agent',
      'review/file': 'agent',
      'review/send': 'agent',
      'runs/continue': 'team',
      'runs/green': 'team',
      'runs/pr': 'team',
      'runs/reset': 'team',
      'runs/revise': 'team',
      'runs/wait': 'team',
      'runs/work': 'team',
      'search/find': 'agent',
      'sessions/read': 'link',
      'sessions/send': 'link',
      'teams/disband': 'team',
      'teams/done': 'team',
      'teams/fire': 'agent',
      'teams/hire': 'team',
      'transcripts/find': 'agent',
      'transcripts/page': 'agent',
      'transcripts/pane': 'agent',
      'transcripts/range': 'agent',
      'transcripts/select': 'agent',
      'transcripts/summary': 'agent',
      'transcripts/wait': 'agent',
      'usage/report': 'agent',
    });
    assert.deepEqual(Object.keys(methods).filter(isForwardable), Object.keys(ROUTES));
    assert.deepEqual(['toString', '__proto__', 'agents/unknown'].filter(isForwardable), []);
  });
});
