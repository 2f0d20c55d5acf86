import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { done, needsSandbox, waitForStatus, writeFile, writeWish } from '../rig';
import type { Workbench } from '../rig/editor';
import { seriousViolations } from '../rig/editor/accessibility';
import { useSitting } from '../rig/editor/sitting';

describe('the sandbox in the installed extension', function () {
  this.timeout(600_000);
  needsSandbox();
  let ui: Workbench;
  const box = useSitting((opened) => (ui = opened));

  it('says that a wish is sandboxed, and opens what a check was refused in one click', async () => {
    const marker = path.join(box.makeFolder('reports'), 'marker');
    box.model.on('is group 1 of the wish', writeFile('made', 'made\n'), done());
    writeWish(box.repo, 'report', [{ validation: `test -f made\ntouch ${marker}` }]);
    await box.json(['trust']);
    await ui.clickInline(ui.view('Wishes').getByRole('treeitem', { name: /^report, wish/ }), 'Run Wish');
    await ui.input('Genie runs the commands below in a sandbox').waitFor();
    await ui.screenshot('sandbox-start');
    await ui.pick('1 group');

    const board = await ui.panel('Team report');
    await waitForStatus(box, 'report', ({ refused }) => refused);
    await ui.need('report, is blocked').waitFor();
    await board.locator('.cause', { hasText: 'The sandbox refused to let a check write' }).waitFor();
    assert.deepEqual(await seriousViolations(board), []);
    await ui.screenshot('sandbox-offer');
    assert.equal(existsSync(marker), false);
    await board.getByRole('button', { name: 'Open and Check Again' }).click();
    const { groups } = await waitForStatus(box, 'report', ({ groups }) => groups[0].state === 'merged');
    assert.deepEqual([groups[0].attempts, existsSync(marker)], [1, true]);
  });
});
