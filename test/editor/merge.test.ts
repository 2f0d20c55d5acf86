import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { commitFiles, writeFiles } from '../rig';
import type { Workbench } from '../rig/editor';
import { useSitting } from '../rig/editor/sitting';

describe('merging a team, in the installed extension', function () {
  this.timeout(600_000);
  let ui: Workbench;
  const box = useSitting((opened) => (ui = opened));

  it('hands a conflict over, shows a failed check, and squashes', async () => {
    const { worktree } = await box.json(['team', 'create', 'fix', '--no-spawn']);
    writeFiles(worktree, { 'notes.txt': 'theirs\n' });
    const before = commitFiles(box, box.repo, { 'notes.txt': 'mine\n' });

    await ui.clickInline(ui.row('fix'), 'Merge Team');
    await ui.input('What is uncommitted').waitFor();
    await ui.screenshot('merge-ways');
    await ui.pick('keeps its commits');
    await ui.page.locator('.monaco-dialog-box', { hasText: 'notes.txt' }).waitFor();
    await ui.screenshot('merge-conflict');
    await ui.answerDialog('team/fix conflicts with main', 'Hand to Agent');
    await ui.notification('now resolves the conflict').waitFor();
    const [agent] = await box.json(['ls']);
    assert.match(readFileSync(path.join(worktree, 'notes.txt'), 'utf8'), /^<{7}/);
    await box.json(['stop', agent.id]);
    writeFiles(worktree, { 'notes.txt': 'both\n' });

    await ui.row('fix').click();
    const merge = (await ui.panel('Team fix')).getByRole('button', { name: 'Merge…' });
    await merge.waitFor();
    await ui.screenshot('merge-panel');
    await merge.click();
    await ui.pick('Check, Then Squash');
    await ui.enter('A command', 'cat notes.txt; false');
    await ui.editorText(/main.is.unchanged.*both/).waitFor();
    await ui.screenshot('merge-check');
    assert.equal(box.git(['rev-parse', 'main']), before);

    await ui.clickInMenu(ui.row('fix'), 'Merge Team');
    await ui.pick('makes it one commit');
    await ui.notification('Merged team/fix into main').waitFor();
    await ui.row('fix', 'merged into main').click();
    await (await ui.panel('Team fix')).getByText('merged into main').waitFor();
    await ui.screenshot('merge-done');
    assert.deepEqual(
      [box.git(['log', '-1', '--format=%P']), readFileSync(path.join(box.repo, 'notes.txt'), 'utf8')],
      [before, 'both\n'],
    );
  });
});
