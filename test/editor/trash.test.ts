import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { commitFiles, writeFiles } from '../rig';
import type { Workbench } from '../rig/editor';
import { useSitting } from '../rig/editor/sitting';

describe('the trash, in the installed extension', function () {
  this.timeout(600_000);
  let ui: Workbench;
  const box = useSitting((opened) => (ui = opened));

  const create = async (name: string): Promise<string> =>
    (await box.json(['team', 'create', name, '--no-spawn'])).worktree;
  const restored = (name: string, file: string) =>
    readFileSync(path.join(box.paths.restored, name, file), 'utf8');
  const trashed = async () => (await box.json(['rescue', 'ls', '--all'])).map(({ name }: any) => name);
  const dialog = (text: string | RegExp) => ui.page.locator('.monaco-dialog-box', { hasText: text });

  it('brings a worktree back with one click or from a list, and frees its space', async () => {
    await ui.run('Genie: Restore Worktree from Trash');
    await ui.notification('The trash is empty').waitFor();
    await ui.clearNotifications();

    writeFiles(await create('draft'), { 'notes.txt': 'Not committed' });
    await ui.clickInMenu(ui.row('draft'), 'Disband Team');
    await ui.answerDialog('Disband draft?', 'Disband');
    await ui.answerDialog('Disband draft anyway?', 'Save Work and Disband');
    const restore = ui.notification(/Disbanded draft.*notes\.txt/).getByRole('button', { name: 'Restore' });
    await restore.hover();
    await ui.screenshot('trash-notification');
    await restore.click();
    await ui.notification('Restored draft-1').waitFor();
    assert.equal(restored('draft-1', 'notes.txt'), 'Not committed');
    await ui.clearNotifications();

    commitFiles(box, await create('old'), { 'old.txt': 'Committed' });
    await box.json(['team', 'disband', 'old']);
    await ui.run('Genie: Restore Worktree from Trash');
    await ui.input('Select a removed worktree').waitFor();
    await ui.screenshot('trash-list');
    await ui.pick('old-1');
    const open = ui.notification('Restored old-1').getByRole('button', { name: 'Open Folder' });
    await open.hover();
    await ui.screenshot('trash-restored');
    const [opened] = await Promise.all([ui.page.context().waitForEvent('page'), open.click()]);
    await opened.waitForURL(/folder=.*old-1/);
    await opened.close();
    assert.equal(restored('old-1', 'old.txt'), 'Committed');

    const merged = await create('merged');
    await ui.row('merged').waitFor();
    await ui.run('Genie: Open Worktree');
    const [window] = await Promise.all([
      ui.page.context().waitForEvent('page'),
      ui.pick('merged', 'Select a team'),
    ]);
    await window.waitForURL((url) => url.searchParams.get('folder') === merged);
    await window.close();
    commitFiles(box, merged, { 'merged.txt': 'Merged' });
    box.git(['merge', '-q', 'team/merged']);
    await ui.run('Genie: Clean Up Merged Teams and Trash');
    await dialog(/merged \(merged into main\).*has 1 worktree \(.* MB\).*keeps 1 worktree/s).waitFor();
    await ui.screenshot('trash-clean-up');
    await ui.answerDialog('Remove 1 team and 1 worktree in the trash?', 'Remove');
    await ui.status('Freed').waitFor();
    assert.deepEqual([existsSync(merged), await trashed()], [false, ['merged-1', 'draft-1']]);

    await box.json(['rescue', 'rm', 'merged-1']);
    await ui.status('Freed').waitFor({ state: 'detached' });
    await ui.run('Genie: Clean Up Merged Teams and Trash');
    await ui.answerDialog('Only unsaved work is left', 'Delete Unsaved Work…');
    await ui.answerDialog(/for good\?.*draft-1: notes\.txt/s, 'Delete');
    await ui.status('Freed').waitFor();
    assert.deepEqual(await trashed(), []);
  });
});
