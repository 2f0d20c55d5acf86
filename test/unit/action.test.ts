import assert from 'node:assert/strict';
import { actionOf, afterAction, DOING_NOTHING } from '../../controller/domain/action';
import { readAction } from '../../controller/providers/action';

const hook = (hook_event_name, fields = {}) => ({ hook_event_name, cwd: '/repo', ...fields });
const call = (tool_use_id, tool_name, tool_input) =>
  hook('PreToolUse', { tool_use_id, tool_name, tool_input });
const after = (...hooks) =>
  actionOf(hooks.flatMap((one) => readAction(one) ?? []).reduce(afterAction, DOING_NOTHING));

describe("an agent's action", () => {
  const prompt = hook('UserPromptSubmit');
  const tests = call('1', 'Bash', { command: 'npm test' });

  it('follows a turn', () => {
    assert.equal(after(prompt), 'Thinking');
    assert.equal(after(prompt, tests), 'Running npm test');
    assert.equal(after(prompt, tests, hook('PostToolUse', { tool_use_id: '1' })), 'Thinking');
    assert.equal(after(prompt, tests, hook('Interrupt')), null);
  });

  it('goes back to the call that is still running', () => {
    const read = call('2', 'Read', { file_path: '/repo/src/a.ts' });
    assert.equal(after(tests, read), 'Reading src/a.ts');
    assert.equal(after(tests, read, hook('PostToolUse', { tool_use_id: '2' })), 'Running npm test');
  });

  it('drops a refused call when the model is asked again', () => {
    assert.equal(after(tests, hook('PostToolBatch')), 'Thinking');
    assert.equal(after(tests, hook('PreModelRequest')), 'Thinking');
    assert.equal(after(tests, hook('PostToolBatch', { agent_id: 'sub' })), 'Running npm test');
  });

  it("names a patch's files", () => {
    const command = '*** Begin Patch\n*** Update File: /repo/a.ts\n+x\n*** Add File: b.ts\n+y\n*** End Patch';
    assert.equal(after(call('1', 'apply_patch', { command })), 'Editing a.ts, b.ts');
  });

  it('is one short, harmless line whatever the hook holds', () => {
    const action = after(call('1', 'Bash', { command: `echo \x1b[2J\0\n${'x'.repeat(1e6)}` }));
    assert.match(action, /^Running echo \\x1b\[2J\\x00 x+…$/);
    assert.equal(action.length, 80);
    assert.equal(after(null, 5, { hook_event_name: [] }), null);
  });
});
