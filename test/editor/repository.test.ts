import assert from 'node:assert/strict';
import { commitFiles, waitFor } from '../rig';
import type { Workbench } from '../rig/editor';
import { useSitting } from '../rig/editor/sitting';

describe("the repository's set-up in the installed extension", function () {
  this.timeout(600_000);
  let ui: Workbench;
  const box = useSitting((opened) => (ui = opened));

  it('shows the detected commands for trust, which can go without them', async () => {
    commitFiles(box, box.repo, { 'package.json': '{}', 'package-lock.json': '{}', 'api/uv.lock': '' });
    await ui.run('Genie: Trust Repository');
    await ui.page.locator('.monaco-dialog-box', { hasText: 'npm ci' }).waitFor();
    await ui.screenshot('trust-setup');
    await ui.answerDialog('uv sync --frozen', 'Trust Without Set-up');
    await waitFor(
      'the trust',
      async () => (await ui.page.locator('.statusbar', { hasText: 'Trusted' }).count()) > 0,
    );
    await ui.run('Genie: New Agent');
    await ui.input('Select a role').waitFor();
    await ui.page.keyboard.press('Escape');
    assert.deepEqual((await box.json(['team', 'create', 'a', '--no-spawn'])).warnings, []);
  });

  it('starts an agent in a worktree of another branch', async () => {
    box.git(['branch', 'older']);
    await box.json(['trust', '--no-setup']);
    await ui.run('Genie: New Agent');
    await ui.pick('engineer', 'Select a role');
    await ui.pick('Default', 'Select the program');
    await ui.pick('A worktree of another branch', 'Select where it works');
    await ui.enter('The branch to start from', 'older');
    await ui.enter('What should engineer do?', 'Look around');
    await ui.row('engineer', 'done').waitFor();
    const teams = await box.json(['team', 'ls']);
    assert.equal(teams.find(({ name }: any) => name === 'engineer').base, 'older');
  });
});
