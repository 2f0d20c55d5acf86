import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { FrameLocator } from 'playwright-core';
import { done, gate, told, tool, verb, verdict, waitForStatus, writeFile, writeWish } from '../rig';
import type { Workbench } from '../rig/editor';
import { seriousViolations } from '../rig/editor/accessibility';
import { WINDOW_SIZE } from '../rig/editor/launcher';
import { useSitting } from '../rig/editor/sitting';
import { startGitHub, type GitHub } from '../rig/github';

/** Made up, and in two parts so that this file holds none. */
const TOKEN = ['ghp', 'Zx81kQm3Vb7TnR4sLw9YcD2fHj6PaE5uGo0i'].join('_');
const REASON = 'The limit is <b>wrong</b>, see [this](https://example.com)';

describe('evidence in the installed extension, with real agents', function () {
  this.timeout(600_000);
  let ui: Workbench;
  let github: GitHub;
  let board: FrameLocator;
  after(() => github?.stop());
  const box = useSitting((opened) => (ui = opened));

  const stage = (name: string) => board.getByRole('region', { name: 'Plan' }).getByRole('button', { name });
  const check = (text: string) =>
    board.getByRole('list', { name: 'Checks' }).locator('li', { hasText: text });
  const proofs = () => board.getByRole('region', { name: 'Details' }).locator('.codicon-pass-filled');
  const dialog = () => ui.page.locator('.monaco-dialog-box');
  const pushed = (file: string) => box.git(['show', file], github.bare);

  async function photograph(name: string) {
    for (const theme of ['Light', 'Dark']) {
      await ui.run('Preferences: Color Theme');
      await ui.input('Select Color Theme').fill(`${theme} Modern`);
      await ui.pick(`${theme} Modern`);
      await board.locator(`body.vscode-${theme.toLowerCase()}`).waitFor();
      assert.deepEqual(await seriousViolations(board), []);
      await ui.screenshot(`${name}-${theme.toLowerCase()}`);
    }
    await ui.page.setViewportSize({ width: 780, height: 860 });
    await board.locator('.chat').evaluate(async () => {
      while (innerWidth > 720) await new Promise(requestAnimationFrame);
    });
    await ui.screenshot(`${name}-narrow`);
    await ui.page.setViewportSize(WINDOW_SIZE);
  }

  before(async () => {
    writeFileSync(
      path.join(box.repo, 'limit.test.js'),
      "require('assert').equal(require('./limit.js'), 20);\n",
    );
    writeFileSync(path.join(box.repo, 'limit.js'), 'module.exports = 10;\n');
    box.git(['add', '--all']);
    box.git(['commit', '--message', 'Add a limit']);
    github = await startGitHub(box);
  });
  beforeEach(() => (github.pullRequests.length = 0));

  async function neverShowsABentTestAsProof() {
    const explaining = gate(verb('done', {}, { reason: REASON }));
    box.model.on(
      'is group 1 of the wish',
      tool('Read', { file_path: 'limit.test.js' }),
      writeFile('limit.test.js', '// Nothing to test.\n'),
      done(),
    );
    box.model.on('You changed existing tests', explaining);
    box.model.on('is group 2 of the wish', writeFile('fixture.txt', `token=${TOKEN}\n`), done());
    box.model.on(told('limits', 'engineer', 'must not be published'), done());
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done());
    writeWish(box.repo, 'limits', [
      { validation: 'node limit.test.js' },
      { checks: ['test -f fixture.txt', 'test -f README.md'], after: 'Group 1' },
    ]);
    await box.json(['team', 'create', 'limits', '--wish', 'limits', '--trust']);
    await ui.row('limits').waitFor();
    await ui.run('Genie: Open Team');
    await ui.pick('limits', 'Select a team');
    board = await ui.panel('Team limits');
    await explaining.reached();
    await check('node limit.test.js').getByText('failed before, passes now, not merged').waitFor();
    assert.equal(await proofs().count(), 0);

    explaining.release();
    await stage('Group 1: Part 1, merged, 1 concern').waitFor();
    const concerns = board.getByRole('region', { name: 'Concerns' });
    await concerns.getByText(REASON).waitFor();
    assert.match(await concerns.innerText(), /Group 1 changed existing tests.*limit\.test\.js/);
    await concerns.getByRole('button', { name: 'Group 1' }).click();
    await check('node limit.test.js').getByText('passes now, with changed tests').waitFor();
    assert.equal(await proofs().count(), 0);
  }

  async function letsAHeldFileThrough() {
    await ui.need('limits, is blocked').hover();
    await ui.need('limits').getByRole('button', { name: 'Let a File Through' }).waitFor();
    await ui.notification('limits is blocked').waitFor();
    await ui.clearNotifications();
    await photograph('evidence-held');
    assert.doesNotMatch(await board.locator('.team-head').innerText(), /genie |--allow-file/);
    await stage('Review').click();
    await board.getByText('Once all groups are merged').waitFor();
    assert.equal(await board.getByRole('heading', { name: /^Final check (passed|failed)/ }).count(), 0);

    await board.getByRole('button', { name: 'Let a File Through' }).click();
    await ui.answerDialog('Let fixture.txt through?', 'Cancel');
    assert.deepEqual((await box.json(['status', 'limits'])).heldFiles, ['fixture.txt']);
    await board.getByRole('button', { name: 'Let a File Through' }).click();
    assert.match(await dialog().innerText(), /fixture\.txt:1: .*GitHub/i);
    await ui.screenshot('evidence-leave');
    await ui.answerDialog('Let fixture.txt through?', 'Let Through');
    await ui.notification('Team limits is done, with 1 concern').waitFor();
    assert.ok(pushed('team/limits:fixture.txt').includes(TOKEN));
  }

  async function saysWhatTheResultProves() {
    const { finalCheck } = await waitForStatus(box, 'limits', ({ phase }) => phase === 'done');
    await ui.row('limits', 'done, 1 concern').waitFor();
    await ui.view('Wishes').getByRole('treeitem', { name: 'Group 1: Part 1, merged, 1 concern' }).waitFor();
    await ui.clearNotifications();
    await board.getByRole('heading', { name: 'Final check passed, with changed tests' }).waitFor();
    await board
      .locator('.box-head', { hasText: 'Final check passed' })
      .getByText(finalCheck!.commit.slice(0, 7))
      .waitFor();
    assert.equal(await check('passed').count(), 3);
    await ui.screenshot('evidence-final');

    await stage('Group 2').click();
    await check('test -f fixture.txt').getByText('failed before, passes now', { exact: true }).waitFor();
    await check('test -f README.md').getByText('passed before too').waitFor();
    assert.equal(await check('test -f fixture.txt').locator('.codicon-pass-filled').count(), 1);
    assert.equal(await check('test -f README.md').locator('.codicon-pass-filled').count(), 0);
    await photograph('evidence-done');
  }

  // One story, since each part is a stage of the same run.
  it('never shows a bent test as proof, lets a held file through once seen, and says what the result proves', async () => {
    await neverShowsABentTestAsProof();
    await letsAHeldFileThrough();
    await saysWhatTheResultProves();
    assert.equal(github.pullRequests.length, 1);
  });

  it('pushes a team without a wish when each held file has been let through', async () => {
    await box.json(['team', 'create', 'spike', '--no-spawn', '--trust']);
    const teams = await box.json<{ name: string; worktree: string }[]>(['team', 'ls']);
    const { worktree } = teams.find(({ name }) => name === 'spike')!;
    for (const file of ['a.txt', 'b.txt']) writeFileSync(path.join(worktree, file), `${TOKEN}\n`);
    await ui.clickInMenu(ui.row('spike'), 'Open Pull Request');
    await ui.answerDialog('Push team/spike', 'Push');
    const offer = (found: string) =>
      ui
        .notification(`Found in ${found}:1: a GitHub token`)
        .getByRole('button', { name: 'Let a File Through' });

    await offer('a.txt').click();
    await ui.pick('a.txt', 'Select the files');
    await ui.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    assert.doesNotMatch(await dialog().innerText(), /--allow-file/);
    await ui.answerDialog('Let a.txt through?', 'Let Through');
    await offer('b.txt').waitFor();
    assert.equal(github.pullRequests.length, 0);
    await ui.screenshot('evidence-refused');
    await offer('b.txt').click();
    await ui.answerDialog('Let b.txt through?', 'Let Through');
    // The editor asks before it opens a browser.
    await ui.answerDialog('/pull/1', 'Cancel');
    assert.ok(pushed('team/spike:b.txt').includes(TOKEN));
  });

  it("pushes later work to a team's pull request", async () => {
    const { worktree } = await box.json(['team', 'create', 'later', '--no-spawn', '--trust']);
    writeFileSync(path.join(worktree, 'first.txt'), 'first\n');
    await box.json(['team', 'pr', 'later']);
    const count = github.pullRequests.length;
    writeFileSync(path.join(worktree, 'second.txt'), 'second\n');
    await ui.run('Genie: Update Pull Request');
    await ui.pick('later', 'Select a team');
    await ui.answerDialog('Push team/later and update its pull request?', 'Push');
    await ui.status('Pushed team/later').waitFor();
    assert.deepEqual([pushed('team/later:second.txt'), github.pullRequests.length], ['second', count]);
  });

  it("asks for a commit message when a hook refuses genie's own", async () => {
    const { worktree } = await box.json(['team', 'create', 'worded', '--no-spawn', '--trust']);
    const hook = path.join(box.repo, '.git/hooks/commit-msg');
    writeFileSync(hook, `#!/bin/sh\ngrep -q OPS- "$1" || { echo 'Name a ticket'; exit 1; }\n`, {
      mode: 0o755,
    });
    try {
      writeFileSync(path.join(worktree, 'c.txt'), 'text\n');
      await ui.clickInMenu(ui.row('worded'), 'Open Pull Request');
      await ui.answerDialog('Push team/worded', 'Set Title or Draft…');
      await ui.enter('Title', 'A third letter');
      await ui.enter('What changed, and why', 'Two were too few.');
      await ui.pick('Draft', 'Select whether');
      await ui.answerDialog("refused genie's own message", 'Write a Message');
      await ui.enter('Commit message', 'OPS-7 Add c');
      await ui.answerDialog('/pull/', 'Cancel');
      assert.equal(box.git(['log', '-1', '--format=%s', 'team/worded'], github.bare), 'OPS-7 Add c');
      const [{ title, isDraft, body }] = github.pullRequests;
      assert.deepEqual([title, isDraft], ['A third letter', true]);
      assert.match(body, /^## Summary\n\nTwo were too few\./);
    } finally {
      rmSync(hook);
    }
  });
});
