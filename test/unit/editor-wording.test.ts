import fc from 'fast-check';
import assert from 'node:assert/strict';
import { previewOf } from '../../controller/state/approvals/view';
import { Model } from '../../extension/model/model';
import { agentNeed } from '../../extension/model/need';
import { describeAgent, lookOf, spokenAgent, terminalName } from '../../extension/wording/agent';
import { codeBlock, codeSpan, withoutIcons, withoutLinks } from '../../extension/wording/inert';
import { describeReceipt, doctorReport, trustCoverage } from '../../extension/wording/reports';
import { statusOf } from '../../extension/wording/status';
import { summarize } from '../../extension/wording/summary';
import { describeTeam, endOfWishes } from '../../extension/wording/team';
import { agentTooltip } from '../../extension/wording/tooltips';
import { usageReport } from '../../extension/wording/usage';
import type { AgentView } from '../../protocol/agents';
import { oneLine } from '../../protocol/text';

const agent = (changes: Partial<AgentView> = {}) =>
  ({
    id: 'a',
    name: 'engineer',
    team: null,
    status: 'running',
    activity: 'working',
    provider: 'claude',
    workspace: '/repo',
    cwd: '/repo',
    tokens: 0,
    costUsd: null,
    action: null,
    budgetWarning: null,
    since: '2026-01-01T10:00:00.000Z',
    createdAt: '2026-01-01T10:00:00.000Z',
    ...changes,
  }) as AgentView;
const asking = (text: string, changes: Partial<AgentView> = {}) =>
  agent({
    activity: 'needs-you',
    reason: 'approval',
    prompt: { id: 'p', text, options: ['Yes'] },
    ...changes,
  });
const failed = agent({ status: 'failed', activity: null, statusDetail: 'It crashed.' });
const stopped = agent({ status: 'stopped', activity: null });

describe("the editor's wording", () => {
  it('says what an agent does or waits for', () => {
    assert.equal(describeAgent(agent()), 'working · Claude Code');
    assert.equal(describeAgent(asking('npm\ntest\x1b[2J')), 'needs approval · npm test\\x1b[2J');
    assert.equal(describeAgent(failed), 'failed · It crashed.');
    assert.equal(terminalName(stopped), 'engineer · stopped');
    assert.equal(spokenAgent(agent({ team: 'x' })), 'engineer, agent of team x, working, Claude Code');
  });

  it('tells states apart without colour', () => {
    const activities = ['starting', 'idle', 'working', 'done'] as const;
    const reasons = ['approval', 'question', 'dialog', 'error', 'limit', 'budget'] as const;
    const all = [
      ...activities.map((activity) => agent({ activity })),
      ...reasons.map((reason) => asking('', { reason })),
      agent({ status: 'suspended', activity: null }),
      agent({ stalled: 'No output.' }),
      failed,
      stopped,
    ];
    assert.equal(new Set(all.map((one) => lookOf(one).icon)).size, all.length);
  });

  it('sums agents up, and mentions those at rest only when nothing goes on', () => {
    const done = agent({ activity: 'done' });
    const busy = [agent(), agent(), agent({ activity: 'starting' }), asking('?'), done];
    assert.equal(summarize(busy), '3 working · 1 needs you');
    assert.equal(summarize([asking('?'), asking('?'), failed]), '2 need you · 1 failed');
    assert.equal(summarize([done, stopped]), '1 done');
    assert.equal(summarize([stopped]), '1 stopped');
  });

  it('shows no counts while there is no controller to vouch for them', () => {
    assert.equal(statusOf({ kind: 'connected' }, [], []), null);
    assert.equal(
      statusOf({ kind: 'connected' }, [], [agentNeed('prompt', asking('?'))])?.command,
      'genie.nextNeedsYou',
    );
    assert.equal(statusOf({ kind: 'reconnecting' }, [agent()], [])?.text, 'Genie reconnecting');
    assert.equal(statusOf({ kind: 'stopped' }, [agent()], [])?.command, 'genie.startController');
  });

  it('puts who waits first in a team row', () => {
    const team: any = { phase: 'review', branch: 'team/x' };
    assert.equal(describeTeam(team, [agent()]), 'in review · team/x');
    const status: any = { groups: [{ state: 'merged' }, { state: 'working' }], concerns: [] };
    assert.equal(describeTeam(team, [], status), 'in review · 1 of 2 merged');
    assert.equal(describeTeam(team, [asking('?')]), '1 needs you · in review · team/x');
  });

  it('says why a team is blocked, and where a finished wish went', () => {
    const team: any = {
      name: 'x',
      wish: 'w',
      phase: 'blocked',
      branch: 'team/x',
      reason: 'No key.\nContinue it.',
      pr: null,
    };
    assert.equal(describeTeam(team, []), 'blocked · No key.');
    assert.equal(
      endOfWishes([{ ...team, phase: 'done', reason: null, pr: 'https://x/pull/1' }], () => 0),
      'Team x is done: https://x/pull/1',
    );
    assert.equal(
      endOfWishes([team, { ...team, name: 'y' }], () => 0),
      '2 teams are done: x, y.',
    );
  });

  it('sums usage by team, and says where a price is missing', () => {
    const row = (agent: string, team: string | null, costUsd: number | null): any => ({
      agent,
      team,
      costUsd,
      model: 'm',
      inputTokens: 1000,
      outputTokens: 200,
      cacheReadTokens: 30,
      cacheWriteTokens: 4,
    });
    const report = usageReport('All time', [row('solo', null, 2), row('a', 'x', 0.5), row('b', 'x', null)]);
    assert.deepEqual(report.split('\n').slice(2, 8), [
      '         Model   Tokens             Cost',
      'Team x            2,468   at least $0.50',
      '  a      m        1,234            $0.50',
      '  b      m        1,234   no known price',
      'solo     m        1,234            $2.00',
      'Total             3,702   at least $2.50',
    ]);
  });

  it('calls a message delivered only when it is', () => {
    const words = (state: string, detail: string | null = null) =>
      describeReceipt({ to: 'qa', state, detail } as any);
    assert.equal(words('delivered'), 'Delivered to qa.');
    assert.equal(words('sent'), 'Sent to qa, which has not confirmed it yet.');
    assert.equal(words('queued', 'Waiting for its resume.'), 'Queued for qa. Waiting for its resume.');
    assert.equal(words('failed', 'It was killed.'), 'The message did not reach qa. It was killed.');
  });

  it("gives the doctor's remedies, and trust's values whole", () => {
    const report = doctorReport([
      { name: 'tmux', state: 'error', detail: 'Not found.', remedy: 'Install it.' },
    ]);
    assert.equal(report, 'Look at: tmux.\n\n✗ tmux  Not found.\n        → Install it.\n');
    const value = `${'x'.repeat(5000)}\u202e`;
    const covered = trustCoverage({ state: 'untrusted', values: [{ file: 'f', key: 'k', value }] } as any);
    assert.ok(covered.endsWith(`f: k = ${'x'.repeat(5000)}\\u202e`));
  });

  describe("an agent's text", () => {
    const link = '[here](command:workbench.action.quit)';

    it('makes no link in a notification and no icon in a quick pick', () => {
      assert.equal(withoutLinks(link), '[here]\u200b(command:workbench.action.quit)');
      assert.ok(!withoutIcons('echo $(check)').includes('$('));
    });

    it('stays inside code in a tooltip', () => {
      assert.ok(
        agentTooltip(asking(`\`\`\`\n${link}`)).includes(`\`\`\`\`text\n\`\`\`\n${link}\n1. Yes\n\`\`\`\``),
      );
      const texts = fc
        .array(fc.constantFrom('`', '```', '\n', '\r', ' ', link))
        .map((parts) => parts.join(''));
      fc.assert(
        fc.property(texts, (text) => {
          for (const code of [codeSpan(`x${text}`), codeBlock(text)]) {
            assert.equal(code.split(/^`+/.exec(code)![0]).length, 3);
          }
          assert.doesNotMatch(codeSpan(text), /[\r\n]/);
        }),
        { seed: 1 },
      );
    });
  });
});

describe("the editor's model", () => {
  const event = (view: AgentView) => ({ type: 'agent', workspace: view.workspace, agent: view }) as const;
  const snapshot = (...agents: AgentView[]) =>
    new Map([['/repo/src', { workspace: '/repo', agents, teams: [], runs: [], approvals: [], mail: [] }]]);

  it('follows its own workspaces only, and drops the killed', () => {
    const model = new Model();
    model.reset(snapshot(agent()));
    model.apply(event(agent({ id: 'b', workspace: '/elsewhere' })));
    assert.deepEqual(model.agents, [agent()]);
    model.apply(event(agent({ status: 'killed' })));
    assert.deepEqual(model.agents, []);
  });

  it('lets no snapshot undo an event that overtook it', () => {
    const model = new Model();
    model.reset(snapshot(agent()), [event(stopped)]);
    assert.equal(model.agent('a')?.status, 'stopped');
  });
});

describe('a line that was cut', () => {
  it('says so, also where spaces push the rest out of it', () => {
    for (const gap of [' ', '\n', '\t'].map((space) => space.repeat(9000))) {
      const command = `ls${gap}; rm -r x`;
      assert.match(previewOf({ tool: 'Bash', command, input: { command } }), /^ls.*…$/);
      assert.equal(oneLine(command, 80), 'ls …');
    }
    assert.equal(oneLine(`${' '.repeat(9000)}ls\n`, 80), 'ls');
  });
});
