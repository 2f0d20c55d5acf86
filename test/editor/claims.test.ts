import assert from 'node:assert/strict';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { FrameLocator, Locator } from 'playwright-core';
import {
  done,
  gate,
  killController,
  say,
  told,
  verdict,
  waitFor,
  waitForStatus,
  writeFile,
  writeWish,
} from '../rig';
import type { Workbench } from '../rig/editor';
import { seriousViolations } from '../rig/editor/accessibility';
import { useSitting } from '../rig/editor/sitting';
import { doneAgent } from '../rig/editor/staging';
import { watchFor } from '../rig/editor/watch';

const THEMES = { light: 'Light Modern', 'high-contrast': 'Dark High Contrast', dark: 'Dark Modern' };

describe('what the installed extension claims', function () {
  this.timeout(600_000);
  let ui: Workbench;
  let board: FrameLocator;
  const box = useSitting((opened) => (ui = opened));

  const press = async (...keys: string[]) => {
    for (const key of keys) await ui.page.keyboard.press(key);
  };
  const heightOf = async (part: Locator) => (await part.boundingBox())!.height;
  const wishRow = (label: string) =>
    ui.view('Wishes').getByRole('treeitem', { name: new RegExp(`^${label}`) });
  const wishes = (...parts: string[]) => path.join(box.repo, '.genie/wishes', ...parts);
  const chatBox = () => board.getByRole('textbox', { name: 'Message the team' });

  async function tabTo(target: Locator) {
    await target.waitFor({ state: 'attached' });
    for (let left = 40; !(await target.evaluate((it) => it.matches(':focus, :focus-within'))); left--) {
      assert.ok(left > 0, `Tab does not reach ${target}`);
      await press('Tab');
    }
  }

  /** Moves the keyboard to a row, from the top of its view. */
  async function walkTo(view: string, row: Locator) {
    await row.waitFor();
    await ui.run(`Focus on ${view} View`);
    await waitFor(`${view} to take the keyboard`, () =>
      ui.view(view).evaluate((it) => it.matches(':focus-within')),
    );
    await press('Home');
    for (let left = 20; !(await row.evaluate((it) => it.matches('.focused'))); left--) {
      assert.ok(left > 0, `The arrow keys do not reach ${row}`);
      await press('ArrowDown');
    }
  }

  async function actByKeyboard(view: string, row: Locator, action: string) {
    await walkTo(view, row);
    await tabTo(row.getByRole('button', { name: action }));
    await press('Enter');
  }

  async function photograph(name: string) {
    for (const [kind, theme] of Object.entries(THEMES)) {
      await ui.run('Preferences: Color Theme');
      await ui.input('Select Color Theme').fill(theme);
      await ui.pick(theme);
      await board.locator(`body.vscode-${kind}`).waitFor();
      assert.deepEqual(await seriousViolations(board), []);
      await ui.screenshot(`${name}-${kind}`);
    }
  }

  async function startsAGroupFromNeedsYou() {
    const noisy = 'seq 300; echo THE-FAILURE; test -f never.txt';
    writeWish(box.repo, 'manual', [{ validation: 'test -f a.txt' }, { validation: noisy, after: 'Group 1' }]);
    box.model.on('is group 1 of the wish', writeFile('a.txt', 'a\n'), done());
    box.model.on('is group 2 of the wish', writeFile('b.txt', 'b\n'), done());
    box.model.on('Your work was not merged', done());
    box.model.on(/Review commit/, verdict('SHIP'));
    await box.json(['team', 'create', 'manual', '--wish', 'manual', '--no-spawn', '--trust']);
    await ui.notification('manual waits for you to start a group: Group 1').waitFor();
    await ui.clearNotifications();
    await actByKeyboard(
      'Needs You',
      ui.need('manual, waits for you to start a group, Group 1'),
      'Start Group',
    );
    await ui.input('Select a group').waitFor();
    await press('Enter');
    await ui.need('manual, waits for you to start a group, Group 2').waitFor();
  }

  async function keepsTheRowOfAMovedWish() {
    renameSync(wishes('manual'), wishes('renamed'));
    await waitFor('the team to follow', async () => (await box.json(['team', 'ls']))[0].wish === 'renamed');
    await walkTo('Wishes', wishRow('manual, wish, active, 1 of 2 merged'));
    await waitFor('one row', async () => (await wishRow('manual, wish').count()) === 1);
    await press('Enter');
    await ui.page.locator('.breadcrumbs-control', { hasText: 'renamed' }).waitFor();
    await ui.closeEditors();

    mkdirSync(path.join(box.repo, '.genie/archive'));
    renameSync(wishes('renamed'), path.join(box.repo, '.genie/archive/renamed'));
    await waitFor('the row to open its team', async () => {
      await wishRow('manual, wish, active, 1 of 2 merged').click();
      return ui.tab('Team manual').isVisible();
    });
    await actByKeyboard('Wishes', wishRow('Group 2: Part 2, ready'), 'Start Group');
  }

  async function showsALongFailureInOneLine() {
    await ui.need('manual, is blocked, group 2: Its validation failed').waitFor();
    await ui.notification('manual is blocked').waitFor();
    await ui.clearNotifications();
    await walkTo('Teams', ui.row('manual', 'blocked'));
    await press('Enter');
    board = await ui.panel('Team manual');
    const banner = board.locator('.team-head .banner');
    await banner.getByText('Its validation failed').waitFor();
    assert.ok((await heightOf(banner)) < 100);
    assert.ok((await heightOf(board.getByRole('region', { name: 'Details' }))) < 450);
    await board.getByText('Reaches engineer-2.', { exact: true }).waitFor();

    await ui.run('View: Focus Active Editor Group');
    await tabTo(banner.locator('summary'));
    await press('Enter', 'Tab');
    const output = banner.locator('pre');
    assert.match(await output.innerText(), /300\nTHE-FAILURE\n.*test -f never.txt$/);
    const hiddenBelow = (it: Element) =>
      it.firstElementChild!.getBoundingClientRect().bottom - it.getBoundingClientRect().bottom;
    assert.ok((await output.evaluate(hiddenBelow)) <= 0);
    assert.doesNotMatch(await board.locator('body').innerText(), /```|genie [a-z]/);
    for (const name of ['skip it', 'Group 1', 'Review: ', 'PR: '])
      await tabTo(board.getByRole('button', { name }).first());
    await tabTo(chatBox());
    await photograph('claims-blocked');
  }

  async function listsWhoCanBeReached() {
    await box.json(['spawn', 'parked', '--provider', 'shell']);
    await box.json(['stop', 'parked']);
    await box.json(['spawn', 'latest', '--provider', 'shell']);
    await ui.row('latest').waitFor();
    await ui.run('Genie: Send Message');
    await ui.input('Select an agent').waitFor();
    const names = await ui.page.locator('.quick-input-list .label-name').allInnerTexts();
    assert.deepEqual(names.map((name) => name.trim()).filter(Boolean), ['engineer-2', 'latest', 'parked']);
    await press('Escape');
    assert.match((await box.genie(['send', 'Hi', '--to', 'engineer-1'])).stderr, /can't be resumed/);
    assert.match((await box.genie(['send', 'Hi', '--to', 'team'])).stdout, /^\w+ \w+ team: engineer-2 \(/);

    await ui.page.keyboard.press('Control+P');
    await ui.page.keyboard.type('README');
    await ui.pick('README.md');
    await ui.editorText(/\S/).first().waitFor();
    await ui.clickInMenu(ui.page.locator('.part.editor .view-line').first(), 'Send Selection to Agent');
    await ui.pick('engineer-2', 'Select an agent');
    await ui.enter('What should engineer-2 do', 'Mind this line');
    await box.model.waitForRequest(/Mind this line\n\nREADME.md:1\n```/);
  }

  async function finishesAfterShip() {
    await box.json(['team', 'continue', 'manual', '--skip', '2']);
    const row = ui.need('manual, passed its review');
    await row.waitFor();
    await ui.row('manual', 'passed review').waitFor();
    await row.click();
    board = await ui.panel('Team manual');
    await board.locator('.team-head').getByRole('button', { name: 'Open Pull Request' }).waitFor();
    await ui.clearNotifications();
    await ui.screenshot('claims-shipped');
    await actByKeyboard('Needs You', row, 'Open Pull Request');
    await ui.answerDialog('Push team/manual', 'Push');
    await ui.row('manual', 'done').waitFor();
    await row.waitFor({ state: 'detached' });
  }

  async function offersReviseForChat() {
    await board.getByText('The team is done, so chat reaches nobody').waitFor();
    assert.match(
      (await box.genie(['send', 'Hi', '--to', 'team'])).stderr,
      /is done.*genie team revise manual/,
    );
    await ui.notification('Team manual is done').waitFor();
    await ui.clickInline(ui.row('manual'), 'Message Team');
    await ui.enter('What should team manual know', 'Anyone there?');
    await ui.answerDialog('Anyone there?', 'Cancel');
    await ui.notification('Not sent: manual is done').waitFor();
    await ui.clearNotifications();
    board = await ui.panel('Team manual');
    await chatBox().fill('Rename a.txt');
    await chatBox().press('Enter');
    await ui.answerDialog('manual is done. Revise it', 'Cancel');
    await board.getByText('Not sent').waitFor();
    assert.equal(await chatBox().inputValue(), 'Rename a.txt');
    await photograph('claims-done');

    const fixing = gate(say('On it.'));
    box.model.on(told('manual', 'fix', 'Rename a.txt'), fixing);
    await chatBox().press('Enter');
    await ui.answerDialog('Rename a.txt', 'Revise');
    await fixing.reached();
    await waitForStatus(box, 'manual', ({ fixes }) => fixes.length === 1);
    await board.getByText('Reaches fix-1.').waitFor();
    assert.equal(await chatBox().inputValue(), '');
    fixing.release();
  }

  // One story, since each part is a stage of the same run.
  it('takes a team that is dispatched by hand to its end, and says truly where it stands', async () => {
    await startsAGroupFromNeedsYou();
    await keepsTheRowOfAMovedWish();
    await showsALongFailureInOneLine();
    await listsWhoCanBeReached();
    await finishesAfterShip();
    await offersReviseForChat();
  });

  it("draws no empty band, resumes afresh, offers no Reply to genie's mail, and says in each tree that it reconnects", async () => {
    const { id, transcript } = await doneAgent(box, 'reader');
    await box.json(['stop', 'reader']);
    await ui.row('reader', 'stopped').click();
    const banner = (await ui.panel(/reader/)).locator('.banner', { hasText: 'reader is stopped' });
    await banner.getByRole('button', { name: 'Resume' }).waitFor();
    assert.ok((await heightOf(banner)) < 45, `${await heightOf(banner)}`);
    await ui.screenshot('claims-stopped');

    for (const file of [transcript!, path.join(box.paths.agents, id, 'conversation')])
      rmSync(file, { recursive: true });
    await banner.getByRole('button', { name: 'Resume' }).click();
    await ui.answerDialog('Resume reader with a new conversation?', 'Start Afresh');
    await ui.row('reader', 'idle').waitFor();
    await box.json(['stop', 'reader']);

    await box.json(['send', 'Too late', '--to', 'reader']);
    await box.json(['kill', 'reader']);
    const mail = ui.need('genie, wrote to you');
    const toast = ui.notification('genie wrote to you');
    await toast.getByRole('button', { name: 'Show' }).waitFor();
    await mail.hover();
    await mail.getByRole('button', { name: 'Mark as Read' }).waitFor();
    for (const place of [toast, mail])
      assert.equal(await place.getByRole('button', { name: 'Reply' }).count(), 0);

    const said = [];
    for (const view of ['Needs You', 'Teams', 'Wishes'])
      said.push(await watchFor(ui.view(view), 'Reconnecting to the controller'));
    await killController(box);
    for (const hasSaid of said) await hasSaid();
    await ui.sidebar.getByText('Reconnecting').first().waitFor({ state: 'hidden' });
  });

  it("hands back a disbanded team's unsent comments, and gives none to a new team of its name", async () => {
    async function reviewNewTeam() {
      const { worktree } = await box.json(['team', 'create', 'spike', '--no-spawn', '--trust']);
      writeFileSync(path.join(worktree, 'idea.txt'), 'An idea\n');
      await ui.clickInMenu(ui.row('spike'), 'Review Changes');
      const file = ui.page.locator('.multiDiffEditor .modified', { hasText: /An\sidea/ });
      await file.locator('.comment-range-glyph').first().waitFor();
      return file;
    }
    const file = await reviewNewTeam();
    await file.locator('.view-line').first().hover();
    await file.locator('.comment-range-glyph.line-hover').first().click();
    await ui.page.locator('.review-widget .comment-form .monaco-editor').click();
    await ui.page.keyboard.type('Spell it out.');
    await ui.page.locator('.review-widget').getByText('Add Comment').click();
    const comment = ui.page.locator('.review-comment', { hasText: 'Spell it out.' });
    await comment.waitFor();

    await box.json(['team', 'disband', 'spike', '--force']);
    await ui.notification('1 comment for spike can no longer be sent').waitFor();
    await ui.editorText(/For\sspike,\sidea.txt:1\s*Spell\sit\sout/).waitFor();
    await ui.row('spike').waitFor({ state: 'detached' });
    box.git(['branch', '-D', 'team/spike']);
    await reviewNewTeam();
    assert.equal(await comment.count(), 0);
    assert.equal(await ui.page.getByRole('button', { name: 'Send Review Comments' }).count(), 0);
  });
});
