import assert from 'node:assert/strict';
import { commitFiles } from '../rig';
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
    await ui.run('Genie: New Agent');
    await ui.input('Select a role').waitFor();
    assert.deepEqual((await box.json(['team', 'create', 'a', '--no-spawn'])).warnings, []);
  });
});
