import assert from 'node:assert/strict';
import type { FrameLocator } from 'playwright-core';
import { asAgent, commitFiles, waitFor, waitForStatus, writeFiles } from '../rig';
import type { Workbench } from '../rig/editor';
import { seriousViolations } from '../rig/editor/accessibility';
import { WINDOW_SIZE } from '../rig/editor/launcher';
import { useSitting } from '../rig/editor/sitting';
import { startGitHub, type GitHub } from '../rig/github';

const THEMES = { light: 'Light Modern', 'high-contrast': 'Dark High Contrast', dark: 'Dark Modern' };

describe('pull requests and the report, in the installed extension', function () {
  this.timeout(900_000);
  let ui: Workbench, github: GitHub;
  const box = useSitting((opened) => (ui = opened));
  after(() => github?.stop());

  async function photograph(name: string, page: FrameLocator): Promise<void> {
    await ui.clearNotifications();
    for (const [theme, title] of Object.entries(THEMES)) {
      await ui.run('Preferences: Color Theme');
      await ui.input('Select Color Theme').fill(title);
      await ui.pick(title);
      await page.locator(`body.vscode-${theme}`).waitFor();
      await ui.screenshot(`${name}-${theme}`);
      assert.deepEqual(await seriousViolations(page), []);
    }
  }

  /** A team without a wish, for which genie sends no agent by itself. */
  async function publish(name: string, file: string): Promise<number> {
    const { worktree } = await box.json(['team', 'create', name, '--no-spawn']);
    commitFiles(box, worktree, { [file]: `${name}\n` });
    return Number((await box.json(['team', 'pr', name])).pr.split('/').at(-1));
  }

  it('shows how they stand, has a red one in Needs You, and reports on every repository after an absence', async () => {
    github = await startGitHub(box);
    github.setChecks('main', [{ name: 'unit', conclusion: 'success' }]);
    const [green, red] = [await publish('search', 'search.txt'), await publish('billing', 'both.txt')];
    github.setChecks(green, [{ name: 'unit', conclusion: 'success' }]);
    github.setChecks(red, [{ name: 'unit', conclusion: 'failure', via: 'status' }]);
    github.addPerson('maya');
    github.addThread(red, { author: 'maya', body: 'Why?', path: 'both.txt' });
    github.push('main', { 'both.txt': 'main\n' });
    await waitForStatus(
      box,
      'billing',
      ({ pullRequest: pull }) => pull?.needsYou && pull.mergeable === false && pull.unresolved,
    );
    await waitForStatus(box, 'search', ({ pullRequest }) => pullRequest?.checks === 'passing');
    await ui.row('search', '#1 checks passing').waitFor();
    await ui.row('billing', '#2 checks failing, conflict, 1 unresolved').waitFor();

    const need = ui.need('billing, needs you for its pull request');
    await ui.clickInline(need, 'Revise Team');
    await ui.input('Select what a fix agent should do').waitFor();
    await ui.dismissPrompts();
    await need.click();
    const board = await ui.panel('billing');
    const facts = board.getByRole('region', { name: 'Pull request' });
    for (const text of [
      'checks failing: unit',
      'conflicts with its base',
      '1 unresolved thread',
      'Send a Fix Agent…',
    ])
      await facts.getByText(text).waitFor();
    await photograph('pull-request', board);

    github.signOut();
    await waitForStatus(box, 'search', ({ pullRequest }) => pullRequest?.unread);
    await ui.row('search', '#1 signed out').waitFor();
    await facts.getByText('gh auth login').waitFor();
    await ui.screenshot('pull-request-signed-out');
    github.signIn();
    await waitForStatus(box, 'search', ({ pullRequest }) => pullRequest?.checks === 'passing');
    await ui.closeEditors();

    const cwd = box.makeRepo('website');
    await box.json(['team', 'create', 'landing', '--no-spawn'], { cwd });
    const { id } = await box.json(
      ['approval', 'request', '--tool', 'Deploy', '--input', 'to production', '--agent', 'ci'],
      { cwd },
    );
    const shell = await box.json(['spawn', 'nightly', '--provider', 'shell'], { cwd });
    await asAgent(box, shell, ['send', 'The backup took <b>2 hours</b>.', '--to', 'user']);
    writeFiles(box.repo, { '.vscode/settings.json': '{ "genie.reportAfterMinutes": 0.001 }' });
    await ui.reload();
    await ui
      .notification('Welcome back: 3 things need you')
      .getByRole('button', { name: 'Show Report' })
      .first()
      .click();
    writeFiles(box.repo, { '.vscode/settings.json': '{}' });
    const page = await ui.panel('Report');
    await page.getByRole('row', { name: /landing website/ }).waitFor();
    await page.getByRole('row', { name: /search.*#1.*checks passing/ }).waitFor();
    await page.getByText('It asks to use Deploy').waitFor();
    await page.getByText('The backup took <b>2 hours</b>.').waitFor();
    assert.doesNotMatch(
      await page.getByRole('region', { name: 'Needs you' }).innerText(),
      /genie (approval|inbox)/,
    );
    await photograph('report', page);
    await ui.page.setViewportSize({ width: 780, height: 860 });
    await page.locator('body').evaluate(async () => {
      while (innerWidth > 720) await new Promise(requestAnimationFrame);
    });
    await ui.screenshot('report-narrow');
    await ui.page.setViewportSize(WINDOW_SIZE);

    await page.getByRole('combobox', { name: 'Period' }).focus();
    const allow = page.getByRole('button', { name: 'Allow' });
    await waitFor('Tab to reach Allow', async () => {
      await ui.page.keyboard.press('Tab');
      return allow.evaluate((button) => button === document.activeElement);
    });
    await ui.page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'Needs you (2)' }).and(page.locator(':focus')).waitFor();
    assert.equal((await box.json(['approval', 'show', id])).decision, 'allow');
    await page.getByRole('button', { name: 'Mark as Read' }).click();
    await page.getByRole('heading', { name: 'Needs you (1)' }).waitFor();
    await page.getByRole('button', { name: 'search' }).click();
    await ui.panel('search');
    await ui.run('Genie: Show Report');
    await ui.tab('Report').and(ui.page.locator('.active')).waitFor();
  });
});
