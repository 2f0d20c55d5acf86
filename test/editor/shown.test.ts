import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { killController, patch, propose, say, tool, waitFor } from '../rig';
import type { Workbench } from '../rig/editor';
import { seriousViolations } from '../rig/editor/accessibility';
import { useSitting } from '../rig/editor/sitting';
import { toldToModel } from '../rig/editor/staging';

const lines = (count: number, word: string) =>
  Array.from({ length: count }, (_, at) => `${at + 1}. ${word} ${at + 1}\n`).join('');
const ON_THE_ROW = { position: { x: 60, y: 10 } };

describe('what the editor shows of a request', function () {
  this.timeout(600_000);
  let ui: Workbench;
  const box = useSitting((opened) => (ui = opened));
  const at = (name: string) => path.join(box.repo, name);

  async function transcriptOf(name: string) {
    await ui.row(name).click(ON_THE_ROW);
    return ui.panel(new RegExp(`^${name}$`));
  }

  it('is an overwrite against the file as it is, also in the diff editor, and later its input alone', async () => {
    const file_path = at('notes.txt');
    writeFileSync(file_path, lines(30, 'Old'));
    box.model.on('Replace it', tool('Read', { file_path }), tool('Write', { file_path, content: 'New\n' }));
    await box.json(['spawn', 'writer', 'Replace it', '--new-window']);
    await ui.need('writer, needs approval').click(ON_THE_ROW);
    let panel = await ui.panel('Approvals');
    await panel.getByText('+1 −30').waitFor();
    assert.equal(await panel.locator('del').count(), 30);
    assert.deepEqual(await seriousViolations(panel), []);
    await ui.screenshot('shown-overwrite');

    writeFileSync(file_path, lines(4, 'Newer'));
    await panel.getByText('+1 −4').waitFor();
    await panel.getByRole('button', { name: 'Open Diff' }).click();
    await ui.tab('notes.txt (now ↔ if allowed)').waitFor();
    await ui.page
      .locator('.monaco-diff-editor .view-lines:visible', { hasText: /Newer\s4/ })
      .first()
      .waitFor();
    await ui.screenshot('shown-diff-editor');

    await ui.tab('Approvals').click();
    panel = await ui.panel('Approvals');
    await panel.getByRole('button', { name: 'Deny', exact: true }).click();
    await panel.getByText('No request waits for you').waitFor();
    await panel.getByRole('tab', { name: 'History' }).click();
    await panel.getByRole('button', { name: /notes\.txt/ }).click();
    await panel.locator('.history ins', { hasText: 'New' }).waitFor();
    assert.doesNotMatch(await panel.locator('.history').innerText(), /Newer|−0/);
  });

  it("is each file of Codex's patch, in the transcript", async () => {
    writeFileSync(at('gone.txt'), lines(3, 'Gone'));
    writeFileSync(at('from.txt'), 'Moved\n');
    writeFileSync(at('taken.txt'), lines(2, 'Taken'));
    writeFileSync(at('logo.png'), Buffer.from([0x89, 0, 1]));
    const move = ['*** Update File: from.txt', '*** Move to: taken.txt', '@@', '-Moved', '+Arrived'];
    box.model.on('Tidy up', patch(['*** Delete File: gone.txt', ...move, '*** Add File: logo.png', '+x']));
    const flags = ['--provider', 'codex', '--permission-mode', 'manual', '--new-window'];
    await box.json(['spawn', 'tidier', 'Tidy up', ...flags]);
    const panel = await transcriptOf('tidier');
    const request = panel.getByRole('region', { name: 'Approval' });
    await request.getByText('+0 −3').waitFor();
    assert.deepEqual(
      (await request.locator('.diff-head').allInnerTexts()).map((head) => head.replace(/\s+/g, ' ').trim()),
      [
        'gone.txt deleted +0 −3 Open Diff',
        'from.txt moved to taken.txt +1 −1 Open Diff',
        'taken.txt overwritten by the move of from.txt +1 −2 Open Diff',
        'logo.png overwritten · its present 3 bytes are not UTF-8 text',
      ],
    );
    await ui.screenshot('shown-patch');
    await request.getByRole('button', { name: 'Allow', exact: true }).click();
    await waitFor('the deletion', () => !existsSync(at('gone.txt')));
  });

  it("is a question's descriptions and a whole plan, and keeps the words typed for them", async () => {
    const options = [
      { label: 'Reset', description: 'deletes existing data' },
      { label: 'Keep', description: 'leaves it' },
    ];
    const questions = ['Which way?', 'What else?'].map((question, index) => ({
      question,
      header: 'Store',
      options,
      multiSelect: index > 0,
    }));
    const steps = [tool('AskUserQuestion', { questions }), ...propose(lines(60, 'Step')), say('Planned.')];
    box.model.on('Plan it', ...steps);
    await box.json(['spawn', 'planner', 'Plan it', '--plan-mode']);
    await ui.need('planner, has a question, Which way').waitFor();
    await ui.run('Genie: Answer');
    await ui.pick('planner');
    await ui.page.locator('.quick-input-list').getByText('deletes existing data').waitFor();
    await ui.screenshot('shown-answer-list');
    await ui.dismissPrompts();

    let panel = await transcriptOf('planner');
    const card = () => panel.getByRole('region', { name: 'Question' });
    const words = () => panel.getByPlaceholder('Answer in your own words').last();
    await card().getByText('Question 1 of 2: Store').waitFor();
    await card().getByText('deletes existing data').waitFor();
    await words().fill('Ask the owner first');
    await box.json(['answer', 'planner', '2']);
    await card().getByText('What else?').waitFor();
    await panel.locator('.unsent', { hasText: 'Ask the owner first' }).waitFor();
    assert.equal(await words().inputValue(), '');
    assert.deepEqual(await seriousViolations(panel), []);
    await ui.screenshot('shown-question');
    await box.json(['answer', 'planner', '2']);

    await card().getByText('60. Step 60').waitFor();
    assert.equal(await card().locator('.question').innerText(), lines(60, 'Step').trim());
    await card().getByText('Plan · 60 lines').waitFor();
    await words().fill('Add a rollback');
    await ui.clearNotifications();
    await ui.screenshot('shown-plan');
    await ui.closeEditors();
    await box.json(['spawn', 'neighbour', '--provider', 'shell']);
    await killController(box);
    await box.agent('planner');
    await ui.row('neighbour').waitFor();
    panel = await transcriptOf('planner');
    assert.equal(await words().inputValue(), 'Add a rollback');
    await card().getByRole('button', { name: 'Answer', exact: true }).click();
    await toldToModel(box, 'Add a rollback');
    await panel.getByRole('button', { name: 'Send as a message' }).click();
    await box.model.waitForRequest('Ask the owner first');
    await panel.locator('.unsent').waitFor({ state: 'detached' });
  });
});
