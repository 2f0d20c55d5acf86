import assert from 'node:assert/strict';
import { costOf } from '../../controller/work/wishes/pull-request-text';
import { describeAgent } from '../../extension/wording/agent';
import { budgetSpend, shortSpend } from '../../extension/wording/spend';
import { agentTooltip } from '../../extension/wording/tooltips';

const agent = (fields) => ({
  ...{
    name: 'engineer',
    provider: 'codex',
    status: 'running',
    activity: 'done',
    since: '2026-03-01T09:00:00Z',
  },
  ...{ tokens: 0, costUsd: null, action: null, budgetWarning: null },
  ...fields,
});

describe("what an agent's row says of its spending", () => {
  it('shows the cost, else the tokens, else nothing', () => {
    assert.equal(describeAgent(agent({})), 'done · Codex');
    assert.equal(describeAgent(agent({ tokens: 9, costUsd: 0.001 })), 'done · <$0.01 · Codex');
    assert.deepEqual(
      [427, 12_345, 999_600, 2_500_000].map((tokens) => shortSpend(agent({ tokens }))),
      ['427 tokens', '12.3k tokens', '1M tokens', '2.5M tokens'],
    );
  });

  it("marks an estimate, there and in a team's header and pull request", () => {
    const readout = { tokens: 9, costUsd: 4.2, costIsEstimate: true };
    assert.equal(shortSpend(agent(readout)), '~$4.20');
    assert.match(agentTooltip(agent(readout)), /comparable model/);
    const budget: any = {
      spent: { tokens: 9, usd: 4.2 },
      limits: { tokens: null, usd: 5 },
      costIsEstimate: true,
    };
    assert.equal(budgetSpend(budget), '~$4.20 of $5.00 · 9 tokens');
    const registry: any = { all: () => [{ team: 'auth', provider: 'claude', readout }] };
    assert.match(costOf(registry, { name: 'auth' } as any), /^9 tokens, an estimated \$4\.20\./);
  });

  it('puts the cost before an action, which the sidebar may cut off', () => {
    const working = agent({ activity: 'working', action: 'Running npm test', tokens: 5000, costUsd: 4.2 });
    assert.equal(describeAgent(working), '$4.20 · Running npm test');
    const warned = { ...working, budgetWarning: 'Nearly [gone](command:x)' };
    assert.equal(describeAgent(warned), '⚠ $4.20 · Running npm test');
    assert.match(agentTooltip(warned), /```\w*\n.*Nearly \[gone\][^]*Tokens: .*5,000[^]*cost: .*\$4\.20/);
  });
});
