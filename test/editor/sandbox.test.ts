import assert from 'node:assert/strict';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  converse,
  done,
  needsSandbox,
  shell,
  spawnIdle,
  unasked,
  waitForStatus,
  writeFile,
  writeFiles,
  writeWish,
} from '../rig';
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

  it('starts a sandboxed agent, whose commands run unasked and write nothing outside', async () => {
    const [inside, outside] = [box.repo, box.root].map((folder) => path.join(folder, 'touched'));
    box.model.on('Touch both', shell(`touch ${inside} ${outside}`));
    await box.json(['trust']);
    const newAgent = async () => {
      await ui.run('Genie: New Agent');
      await ui.pick('engineer', 'Select a role');
    };
    const sandboxOn = ui.page.locator('.quick-input-list').getByText('on: commands run unasked');
    await newAgent();
    await ui.pick('off, unless its team has one', 'Select the program');
    await sandboxOn.waitFor();
    await ui.screenshot('sandbox-new-agent');
    await ui.pick('Shell');
    await ui.notification('A shell has no sandbox. Turn that option off').waitFor();
    // The choices of a failed try are kept.
    await newAgent();
    await sandboxOn.waitFor();
    await ui.pick('Default');
    await ui.pick('This folder', 'Select where it works');
    await ui.enter('What should engineer do?', 'Touch both');
    await ui.row('engineer', 'done').waitFor();
    await ui.openTooltip(ui.row('engineer', 'done'), 'Sandbox');
    await ui.screenshot('sandbox-agent');
    assert.deepEqual([existsSync(inside), existsSync(outside)], [true, false]);
  });

  it('lifts those of the kept deny rules that are selected', async () => {
    const rules = ['Bash(mkdir:*)', 'Bash(echo $(rm):*)'];
    const deny = (rules: string[]) =>
      writeFiles(box.repo, { '.genie/workspace.json': JSON.stringify({ permissions: { deny: rules } }) });
    deny(rules);
    await spawnIdle(box, 'maker', 'claude', ...unasked('claude'));
    await ui.run('Genie: Lift Deny Rules');
    await ui.notification('No deny rule is kept').waitFor();

    deny([]);
    const made = path.join(box.repo, 'made');
    box.model.on('Make the folder', shell('mkdir made'));
    await converse(box, 'maker', 'Make the folder');
    assert.equal(existsSync(made), false);
    await ui.run('Genie: Lift Deny Rules');
    await ui.pick(rules[0], 'These rules still hold');
    await ui.screenshot('lift-deny-rules');
    await ui.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await ui.status('Lifted 1 deny rule.').waitFor();
    assert.deepEqual(await box.json(['rules', 'list']), [{ rule: rules[1], agents: ['maker'], teams: [] }]);
    box.model.on('Make it now', shell('mkdir made'));
    await converse(box, 'maker', 'Make it now');
    assert.equal(existsSync(made), true);
  });

  // This comes last, since it breaks the sandbox for good.
  if (process.platform === 'linux') {
    it('runs a wish without a sandbox where none can start, and only if the user agrees', async () => {
      const failing = '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1\n';
      rmSync(path.join(box.bin, 'bwrap'), { force: true });
      writeFileSync(path.join(box.bin, 'bwrap'), failing, { mode: 0o755 });
      box.model.on('is group 1 of the wish', writeFile('made', 'made\n'), done());
      writeWish(box.repo, 'plain', [{ validation: 'test -f made' }]);
      await box.json(['trust']);
      const question = /Run the wish without a sandbox\?[^]*No permissions to create new namespace/;
      const run = async () => {
        await ui.clickInline(ui.view('Wishes').getByRole('treeitem', { name: /^plain, wish/ }), 'Run Wish');
        await ui.input('with your rights, outside any sandbox').waitFor();
        await ui.page.locator('.quick-input-list').getByText('off, as none can start here').waitFor();
        await ui.screenshot('no-sandbox-start');
        await ui.pick('1 group');
        await ui.page.locator('.monaco-dialog-box', { hasText: question }).waitFor();
      };
      await run();
      await ui.screenshot('no-sandbox-offer');
      await ui.answerDialog(question, 'Cancel');
      await run();
      assert.deepEqual(await box.json(['team', 'ls']), []);
      await ui.answerDialog(question, 'Run Without a Sandbox');

      const board = await ui.panel('Team plain');
      await board.getByText('no sandbox', { exact: true }).waitFor();
      await waitForStatus(box, 'plain', ({ groups }) => groups[0].state === 'merged');
      await ui.screenshot('no-sandbox-team');
    });
  }
});
