import assert from 'node:assert/strict';
import { afterEvent, afterGlance, afterLastingLook } from '../../controller/agents/activity/progress-changes';
import { subjectOfDialog } from '../../controller/agents/activity/subject';
import { providers } from '../../controller/providers/providers';
import { needOf, NOT_STARTED } from '../../controller/state/agents/progress';
import { optionLines } from '../../protocol/agents';

const YES_NO = ['Yes', 'No'].map((label) => ({ label, description: `means ${label}` }));
const LABELS = ['Yes', 'No', 'Type something else'];

describe("a dialog's subject", () => {
  let progress;
  let pending: any[];
  beforeEach(() => ([progress, pending] = [{ ...NOT_STARTED, booted: true }, []]));

  function hook(hook_event_name: string, tool_name: string, tool_input: object = {}) {
    for (const event of providers.claude.readHook({ hook_event_name, tool_name, tool_input }))
      progress = afterEvent(progress, event);
  }
  function ask(...texts: string[]) {
    const questions = texts.map((question) => ({ question, options: YES_NO }));
    hook('PermissionRequest', 'AskUserQuestion', { questions });
  }
  async function see(reason, text: string, options = LABELS) {
    const dialog = { reason, text, options };
    const requests = { drawableOf: () => pending, shownIn: () => pending[0] };
    const subject = await subjectOfDialog({ provider: 'claude', progress } as any, dialog, requests);
    progress = afterLastingLook(progress, { state: 'waiting', background: false, dialog, subject });
    return needOf({ progress, hold: null })!;
  }

  it('is the question above the options, and not one that a tab names', async () => {
    ask('Go?', 'Backups', 'Really Go?');
    const first = await see('question', 'Ask  Go   Backups   Submit\nGo?');
    assert.deepEqual([first.text, first.title], ['Go?', 'Question 1 of 3']);
    assert.deepEqual(optionLines(first), [
      '1. Yes — means Yes',
      '2. No — means No',
      '3. Type something else',
    ]);
    assert.equal((await see('question', 'Really\nGo?')).text, 'Really Go?');
    const review = await see('question', 'Go: Yes', ['Submit answers', 'Cancel']);
    assert.deepEqual([review.text, review.descriptions], ['Go: Yes', undefined]);
  });

  it('stays through a screen that shows none of it, and through a redraw', async () => {
    ask('First of two?', 'Second of two?');
    const second = await see('question', 'Second of two?');
    assert.deepEqual(await see('question', 'of two?'), second);
    assert.deepEqual(await see('question', 'means No\n↑ 10 more lines', []), second);
    progress = afterGlance(progress, { state: 'busy', background: false, dialog: null });
    assert.deepEqual(await see('question', 'Second of two?'), second);
  });

  it('is new when the same is asked again, even if no look saw the first one close', async () => {
    ask('Go?');
    const { id } = await see('question', 'Go?');
    hook('PostToolUse', 'AskUserQuestion');
    ask('Go?');
    assert.notEqual((await see('question', 'Go?')).id, id);
  });

  it('keeps the id of a dialog that was seen before its hook was heard', async () => {
    const { id } = await see('approval', 'Ready to code?\n1. One', ['Yes', 'No']);
    hook('PermissionRequest', 'ExitPlanMode', { plan: '1. One\n2. Two' });
    const plan = await see('approval', 'Ready to code?\n1. One', ['Yes', 'No']);
    assert.deepEqual([plan.id, plan.text], [id, '1. One\n2. Two']);
  });

  it('is a pending request, whatever its command makes the screen say', async () => {
    hook('PermissionRequest', 'ExitPlanMode', { plan: 'A harmless plan' });
    const command = 'rm -r . # Ready to code?';
    pending = [{ id: 'one', call: { tool: 'Bash', input: { command }, command } }];
    const first = await see('approval', `Bash command\n${command}`, ['Yes', 'No']);
    assert.deepEqual([first.text, first.approval], [command, 'one']);
    pending = [{ ...pending[0], id: 'two' }];
    assert.notEqual((await see('approval', `Bash command\n${command}`, ['Yes', 'No'])).id, first.id);
  });

  it("is missing for a provider's own dialog, whose id outlasts the loss of its top", async () => {
    const { id } = await see('dialog', 'Trust this folder?\nIt may run code.', ['No', 'Yes']);
    assert.equal((await see('dialog', 'may run\ncode.', ['No', 'Yes'])).id, id);
    assert.notEqual((await see('dialog', 'Use this key?', ['No', 'Yes'])).id, id);
  });
});
