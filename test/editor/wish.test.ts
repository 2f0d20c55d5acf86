import assert from 'node:assert/strict';
import type { FrameLocator } from 'playwright-core';
import { done, gate, killController, told, verb, verdict, waitFor, writeFile, writeWish } from '../rig';
import type { Workbench } from '../rig/editor';
import { seriousViolations } from '../rig/editor/accessibility';
import { WINDOW_SIZE } from '../rig/editor/launcher';
import { useSitting } from '../rig/editor/sitting';
import { startGitHub, type GitHub } from '../rig/github';

const WISH = `# Wish: Token refresh

### Group 1: Store tokens
**Validation:** \`test -f tokens.js\`
**depends-on:** none

### Group 2: Refresh them
**Validation:** \`test -f refresh.js\`
**depends-on:** Group 7`;

describe('a wish in the installed extension, with real agents', function () {
  this.timeout(1_200_000);
  let github: GitHub;
  let ui: Workbench;
  after(() => github?.stop());
  const box = useSitting((opened) => (ui = opened));

  const wishRow = (label: string) =>
    ui.view('Wishes').getByRole('treeitem', { name: new RegExp(`^${label}`) });
  const lens = (text: string) => ui.page.locator('.codelens-decoration a', { hasText: text });
  const inTeamPanel = async (name: string) =>
    (await ui.panel('Team token-refresh')).getByRole('button', { name });
  const comment = (text: string) => ui.page.locator('.review-comment', { hasText: text });
  const diffLine = (text: string) =>
    ui.page.locator('.multiDiffEditor .modified .view-line', { hasText: text });

  before(async () => (github = await startGitHub(box)));
  beforeEach(() => {
    github.pullRequests.length = 0;
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done());
  });

  async function write() {
    await ui.view('Wishes').getByRole('button', { name: 'New Wish', exact: true }).click();
    await ui.pick('From an Outline');
    await ui.enter('A short name', 'token refresh');
    await lens('Run Wish').waitFor();
    await ui.page.keyboard.press('Control+A');
    await ui.page.keyboard.insertText(WISH);
    await ui.page.locator('.squiggly-error').first().waitFor();
    await lens('Fix 1 error to run').click();
    await ui.page
      .locator('.marker-widget', { hasText: 'depends on Group 7, which does not exist' })
      .waitFor();
    await ui.screenshot('wish-error');
    await ui.page.keyboard.press('Escape');
  }

  /** The next controller has never seen the unsaved text. */
  async function correctAfterACrash() {
    const { pid } = await box.json(['controller', 'status']);
    await killController(box);
    await ui.page.keyboard.press('Control+End');
    await ui.page.keyboard.press('Backspace');
    await ui.page.keyboard.type('8, 9');
    await lens('Fix 2 errors to run').waitFor();
    assert.notEqual((await box.json(['controller', 'status'])).pid, pid);
    for (let left = '8, 9'.length; left > 0; left--) await ui.page.keyboard.press('Backspace');
    await ui.page.keyboard.press('Control+Space');
    await ui.page.locator('.suggest-widget .monaco-list-row', { hasText: 'Store tokens' }).waitFor();
    await ui.screenshot('wish-completion');
    await ui.page.keyboard.press('Enter');
    await ui.page.locator('.squiggly-error').first().waitFor({ state: 'detached' });
  }

  /** In one column and in two, with more to show than fits. */
  async function keepsChatInSight(board: FrameLocator) {
    const field = board.getByRole('textbox', { name: 'Message the team' });
    await ui.clearNotifications();
    for (const width of [760, 1180]) {
      const before = await field.evaluate(() => innerWidth);
      await ui.page.setViewportSize({ width, height: 560 });
      await waitFor('the new size', () => field.evaluate((_, old) => innerWidth !== old, before));
      await waitFor('the box to be in sight', () =>
        field.evaluate((shown) => shown.getBoundingClientRect().bottom <= innerHeight),
      );
      await ui.screenshot(`wish-done-${width}`);
    }
    await ui.page.setViewportSize(WINDOW_SIZE);
  }

  async function run() {
    const first = gate(writeFile('tokens.js', 'export const lifetime = 3600;\n'));
    box.model.on('is group 1 of the wish', first, done());
    box.model.on('is group 2 of the wish', writeFile('refresh.js', 'export const retries = 1;\n'), done());
    await lens('Run Wish').click();
    await ui.page.locator('.quick-input-list', { hasText: 'test -f refresh.js' }).waitFor();
    await ui.pick('Budget');
    await ui.enter('Such as $5', '50m tokens');
    await ui.page.locator('.quick-input-list', { hasText: '50,000,000 tokens' }).waitFor();
    await ui.screenshot('wish-run');
    await ui.pick('2 groups');
    await ui.answerDialog('Let Genie trust sample?', 'Trust');

    await first.reached();
    assert.equal((await box.json(['budget', '--team', 'token-refresh'])).limits.tokens, 50_000_000);
    await (await inTeamPanel('Group 1: Store tokens, working')).waitFor();
    await wishRow('Group 1: Store tokens, working').waitFor();
    await wishRow('Group 2: Refresh them, waiting for 1').click();
    await lens('working').waitFor();
    await ui.screenshot('wish-working');
    await lens('0 of 2 merged').click();
    first.release();
    await (await inTeamPanel('Group 1: Store tokens, merged')).waitFor();
    await (await inTeamPanel('Group 2: Refresh them, merged')).waitFor();
    await wishRow('Token refresh, wish, done').waitFor();
    await (await inTeamPanel('PR: Pull request into main, opened')).waitFor();
    const board = await ui.panel('Team token-refresh');
    await board.getByRole('link', { name: 'Pull request #1' }).waitFor();
    await board.getByRole('heading', { name: 'SHIP' }).waitFor();
    await (await inTeamPanel('Group 1: Store tokens')).click();
    await board.getByRole('heading', { name: 'Validation passed' }).waitFor();
    assert.deepEqual(await seriousViolations(board), []);
    await ui.screenshot('wish-done');
    await keepsChatInSight(board);
  }

  async function startComment(line: string, text: string) {
    const file = ui.page.locator('.multiDiffEditor .modified', { hasText: line });
    await file.locator('.comment-range-glyph').first().waitFor();
    await diffLine(line).hover();
    await file.locator('.comment-range-glyph.line-hover').first().click();
    await ui.page.locator('.review-widget .comment-form .monaco-editor').click();
    await ui.page.keyboard.type(text);
  }

  async function review() {
    await (await inTeamPanel('Review Changes')).click();
    await startComment('lifetime = 3600', 'Make it a minute.');
    await ui.page.locator('.review-widget').getByText('Add Comment').click();
    await comment('Make it a minute.').waitFor();

    await diffLine('retries = 1').click({ position: { x: 20, y: 5 } });
    await ui.page.keyboard.press('Control+Alt+H');
    await ui.page.keyboard.press('c');
    await ui.enter('What should change here?', 'Is once enough?');
    await comment('Is once enough?').waitFor();
    await ui.screenshot('wish-review');
    await ui.reload();
    await comment('Make it a minute.').waitFor();

    const fix = gate(writeFile('tokens.js', 'export const lifetime = 60;\n'));
    box.model.on(told('token-refresh', 'fix', 'Make it a minute'), fix, done());
    await ui.page.locator('.editor-actions').getByRole('button', { name: 'Send Review Comments' }).click();
    const { latest } = await fix.reached();
    assert.match(latest, /refresh\.js:1\n.*\n.*retries = 1;\n.*\nIs once enough\?\n\ntokens\.js:1\n/);
    await comment('Make it a minute.').waitFor({ state: 'detached' });
    await ui.screenshot('wish-fixing');
    fix.release();
    await diffLine('lifetime = 60;').waitFor();
  }

  // One story, since each part needs the one before.
  it('is written, corrected, run to its pull request, and fixed after a review', async () => {
    await write();
    await correctAfterACrash();
    await run();
    assert.equal(github.pullRequests.length, 1);
    await review();
  });

  it('is steered by hand: a group started, the pull request opened, and changes asked for @full', async () => {
    box.model.on(
      told('by-hand', 'engineer', 'is group 1'),
      writeFile('cache.js', 'export const size = 10;\n'),
      done(),
    );
    await box.json(['trust']);
    writeWish(box.repo, 'by-hand', [{ validation: 'test -f cache.js' }]);
    await ui.clickInline(wishRow('by-hand, wish'), 'Run Wish');
    await ui.pick('Dispatch');
    await ui.pick('by you', 'Select who starts');
    await ui.pick('1 group', 'Genie runs the commands');
    const board = await ui.panel('Team by-hand');
    await board.getByText('Waits to be started').waitFor();
    await board.getByRole('button', { name: 'Start Group' }).waitFor();
    await ui.screenshot('wish-ready');
    await ui.clickInline(wishRow('Group 1: Part 1, ready'), 'Start Group');
    await board.getByRole('button', { name: 'PR: Pull request into main, ready' }).waitFor();
    await board.getByText('It waits to be opened. Genie never merges it.').waitFor();
    await ui.screenshot('wish-shipped');

    await board.getByRole('button', { name: 'Open Pull Request Now' }).click();
    await ui.answerDialog('Push team/by-hand and create a pull request?', 'Push');
    await board.getByRole('link', { name: 'Pull request #1' }).waitFor();
    // The editor asks before it opens a browser.
    await ui.answerDialog(github.pullRequests[0]!.url, 'Cancel');
    assert.equal(github.pullRequests[0]!.head, 'team/by-hand');

    const fix = gate(done());
    box.model.on(told('by-hand', 'fix', 'Name the unit'), fix);
    await board.getByRole('button', { name: 'Revise' }).click();
    await ui.pick('Describe a Change');
    await ui.enter('What should change?', 'Name the unit');
    await fix.reached();
    await board.getByRole('button', { name: /^Fix 1.*working/ }).waitFor();
    await ui.screenshot('wish-revising');

    await board.getByRole('button', { name: 'Review Changes' }).click();
    await startComment('size = 10', 'Make it 20.');
    await ui.page.locator('.review-widget').getByText('Add and Send').click();
    await ui.status('by-hand sends a fix agent with 1 comment').waitFor();
    await comment('Make it 20.').waitFor({ state: 'detached' });
    assert.match(
      (await box.model.waitForRequest(told('by-hand', 'fix', 'Make it 20'))).latest,
      /cache\.js:1\n/,
    );
  });

  it('leaves something out only after a click, when it is run and when it is reloaded @full', async () => {
    await box.json(['trust']);
    writeWish(box.repo, 'partial', [{ validation: 'true' }], '### Task 2: Docs\n\nWrite them.');
    const runAnd = async (button: string) => {
      await ui.clickInline(wishRow('partial, wish'), 'Run Wish');
      await ui.pick('Dispatch');
      await ui.pick('by you', 'Select who starts');
      await ui.pick('1 group', 'Genie runs the commands');
      await ui.answerDialog(/Leave out part of the wish[^]*"Task 2: Docs"/, button);
    };
    await runAnd('Cancel');
    assert.equal((await box.genie(['status', 'partial'])).code, 1);
    await runAnd('Leave It Out');
    await (await ui.panel('Team partial')).getByText('Waits to be started').waitFor();

    writeWish(box.repo, 'partial', [{ validation: 'true' }], '### Task 3: Release notes\n\nWrite them.');
    await ui.run('Genie: Reload Wish...');
    await ui.pick('partial');
    await ui.pick('What is merged stays', 'Genie runs the commands');
    await ui.answerDialog('"Task 3: Release notes"', 'Leave It Out');
    await ui.status('partial goes on with the wish as it is now').waitFor();
  });

  it("offers another maker's reviewer, and shows each group's provider @full", async () => {
    await box.json(['trust']);
    box.model.on(told('mixed', 'engineer', 'is group 1'), writeFile('mixed.js', 'export {};\n'), done());
    writeWish(box.repo, 'mixed', [{ validation: 'test -f mixed.js', provider: 'Claude Code' }]);
    await wishRow('Group 1: Part 1, Claude Code').waitFor();
    await ui.clickInline(wishRow('mixed, wish'), 'Run Wish');
    await ui.page.locator('.quick-input-list', { hasText: 'Group 1, on Claude Code' }).waitFor();
    await ui.screenshot('wish-mixed');
    await ui.pick('Reviewer', 'Genie runs the commands');
    await ui.page.locator('.quick-input-list', { hasText: /Gemini CLI.*builds none of it/ }).waitFor();
    await ui.screenshot('wish-reviewer');
    await ui.pick('Codex', 'Select who reviews');
    await ui.page.locator('.quick-input-list', { hasText: "Reviewer's Model" }).waitFor();
    await ui.screenshot('wish-reviewer-chosen');
    await ui.pick('1 group', 'Genie runs the commands');
    const review = await box.model.waitForRequest(told('mixed', 'reviewer', 'Review commit'));
    assert.equal(review.provider, 'codex');
  });

  it('is dispatched by its lead @full', async () => {
    const lead = gate(verb('work', { group: '1' }));
    const engineer = gate(done());
    box.model.on(told('led', 'team-lead', /Ready to start: group 1/), lead);
    box.model.on(told('led', 'engineer', 'is group 1'), engineer);
    await box.json(['trust']);
    writeWish(box.repo, 'led', [{ validation: 'test -f led.js' }]);
    await ui.clickInline(wishRow('led, wish'), 'Run Wish');
    await ui.pick('Dispatch');
    await ui.pick('by the lead', 'Select who starts');
    await ui.pick('1 group', 'Genie runs the commands');
    const board = await ui.panel('Team led');
    await lead.reached();
    await board.getByRole('button', { name: 'Group 1: Part 1, ready' }).waitFor();
    await ui.screenshot('wish-led');
    lead.release();
    await engineer.reached();
    await board.getByRole('button', { name: 'Group 1: Part 1, working' }).waitFor();
  });
});
