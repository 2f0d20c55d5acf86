import assert from 'node:assert/strict';
import { ask, gate, say, writeFile } from '../rig';
import type { Workbench } from '../rig/editor';
import { useSitting } from '../rig/editor/sitting';

const WISH = `# Wish: Token refresh

## Summary

A request with an expired token succeeds.

### Group 1: Refresh on expiry

**Validation:** \`test -f refresh.js\`

**depends-on:** none
`;

describe('a planner in the installed extension', function () {
  this.timeout(1_200_000);
  let ui: Workbench;
  const box = useSitting((opened) => (ui = opened));

  it('is the first choice, takes an answer, and its plan opens when it is ready', async () => {
    await box.json(['trust']);
    const writing = gate(writeFile('.genie/wishes/refresh-tokens-on-expiry/WISH.md', WISH));
    box.model.on(
      'Refresh tokens on expiry',
      ask('How many retries?', ['One', 'Three']),
      writing,
      say('Planned.'),
    );

    await ui.run('Genie: Get Started');
    await ui.page.locator('.gettingStartedSlideDetails').getByText('Turn an idea into a wish').click();
    await ui.screenshot('planner-walkthrough');
    await ui.closeEditors();
    await ui.run('Genie: Plan a Wish from an Idea or Issue');
    await (await ui.textBox('What should change')).press('Escape');
    await ui.tab('Plan a Wish').waitFor({ state: 'detached' });

    await ui.view('Wishes').getByRole('button', { name: 'New Wish', exact: true }).click();
    await ui.input('Select who writes the plan').waitFor();
    const first = ui.page.locator('.quick-input-list .monaco-list-row').first();
    assert.match(await first.innerText(), /From an Idea or an Issue/);
    await ui.screenshot('planner-choice');
    await ui.pick('From an Idea or an Issue');
    await ui.textBox('What should change');
    await ui.screenshot('planner-idea');
    await ui.enter('What should change', 'Refresh tokens on expiry.\nRetry the request.');
    assert.equal(await ui.input('A short name').inputValue(), 'refresh-tokens-on-expiry');
    await ui.input('A short name').press('Enter');
    await ui.pick('Default', 'Select the program to run');

    await ui.need('refresh-tokens-on-expiry-planner').waitFor();
    await (
      await ui.panel(/refresh-tokens-on-expiry-planner/)
    )
      .getByText('How many retries?')
      .first()
      .waitFor();
    await ui.screenshot('planner-question');
    await box.json(['answer', 'refresh-tokens-on-expiry-planner', '1']);
    await writing.reached();
    writing.release();

    await ui.editorText('Refresh on expiry').waitFor();
    await ui.page.locator('.codelens-decoration a', { hasText: 'Run Wish' }).waitFor();
    await ui.notification('is ready').waitFor();
    await ui.screenshot('planner-ready');
    assert.deepEqual(await box.json(['team', 'ls']), []);
  });
});
