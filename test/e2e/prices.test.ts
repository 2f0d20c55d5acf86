import assert from 'node:assert/strict';
import { say, useSandbox, withUsage } from '../rig';

describe("the cost of Claude Code's default model", () => {
  const box = useSandbox();

  it("is an estimate, then Claude Code's own figure, then at the user's price", async () => {
    const model = 'claude-opus-5-6';
    const usage = { inputTokens: 0, outputTokens: 100_000, cacheReadTokens: 0, cacheWriteTokens: 0 };
    box.model.on('write a lot', withUsage(say('Written.'), usage));
    await box.json(['spawn', 'engineer', 'write a lot', '--provider', 'claude', '--model', model]);
    await box.waitForAgent('engineer', { activity: 'done', costUsd: 2.5, costIsEstimate: true });
    assert.match((await box.genie(['usage'])).stdout, /~\$2\.50\n~ is an estimate: .* as claude-opus-5\./);

    await box.json(['stop', 'engineer']);
    await box.waitForAgent('engineer', { costIsEstimate: false });
    assert.match((await box.genie(['usage'])).stdout, / \$2\.00\n/);
    assert.match((await box.genie(['history', 'engineer'])).stdout, /Cost: \$2\.00 \(/);

    box.writeSettings({ prices: { [model]: { input: 0, output: 70 } } });
    await box.waitForAgent('engineer', { status: 'stopped', costUsd: 7 });
  });
});
