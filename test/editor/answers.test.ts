import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { FrameLocator, Locator } from 'playwright-core';
import { readControllerInfo } from '../../protocol/controller-info';
import { ask, connect, pendingApproval, say, shell, tell, waitFor } from '../rig';
import type { Workbench } from '../rig/editor';
import { seriousViolations } from '../rig/editor/accessibility';
import { useSitting } from '../rig/editor/sitting';
import { doneAgent, toldToModel } from '../rig/editor/staging';

const THEMES = { light: 'Light Modern', 'high-contrast': 'Dark High Contrast', dark: 'Dark Modern' };
const LONG = Array.from({ length: 200 }, (_, index) => `step ${index + 1}`).join('\n');

describe('answers in the installed extension', function () {
  this.timeout(600_000);
  let ui: Workbench;
  let panel: FrameLocator;
  const box = useSitting((opened) => (ui = opened));

  const button = (name: string | RegExp) => panel.getByRole('button', { name, exact: true });
  const shown = (text: string | RegExp) => panel.getByRole('region', { name: 'Request' }).getByText(text);
  const keys = async () => (await panel.locator('.keys').innerText()).replace(/Ctrl|⌘/, 'Mod');
  const reason = () => panel.getByPlaceholder('Reason for denying').last();
  const settled = () => button('Allow').click({ trial: true });
  const scrollOf = (scroller: Locator) => scroller.evaluate(({ scrollTop }) => scrollTop);
  const rowOf = async (id: string) =>
    (await box.json(['approval', 'list', '--all'])).find((row: any) => row.id === id);

  async function press(...names: string[]) {
    for (const name of names) await ui.page.keyboard.press(name);
  }

  async function askToDeploy(agent: string, ...inputs: string[]): Promise<string[]> {
    const client = await connect(box);
    const ids = [];
    for (const input of inputs)
      ids.push((await client.request('approvals/request', { tool: 'Deploy', input, agent })).approval.id);
    client.close();
    return ids;
  }

  async function openApprovals() {
    await ui.run('Genie: Show Approvals');
    panel = await ui.panel('Approvals');
    await settled();
    await waitFor('the keys to reach the panel', () =>
      panel.locator('body').evaluate(() => document.hasFocus()),
    );
  }

  /** Another window allows the request, and the user answers before this window can have heard of that. */
  async function loseTo(id: string, answer: () => Promise<unknown>) {
    const other = await connect(box);
    const { pid } = readControllerInfo(box.paths)!;
    await other.request('approvals/list', {});
    process.kill(pid, 'SIGSTOP');
    const winning = other.request('approvals/resolve', { id, decision: 'allow', by: 'editor' });
    await answer().finally(() => process.kill(pid, 'SIGCONT'));
    await winning;
    other.close();
  }

  it('tells the loser of two answers what happened, and stays on that request', async () => {
    const [first, second] = await askToDeploy('script', 'staging', 'production');
    await openApprovals();
    await loseTo(first, async () => {
      await press('d');
      await ui.page.keyboard.type('Not today');
      await press('Enter');
    });
    const loss = /Your Deny was not used\. The request of script was already allowed in another window/;
    await shown(loss).waitFor();
    await shown('Your reason was not sent: Not today').waitFor();
    await ui.notification(loss).getByRole('button', { name: 'Copy My Words' }).waitFor();
    await ui.screenshot('answer-lost');
    await press('Control+Enter', 'n');
    await shown('production').waitFor();
    assert.equal((await rowOf(second)).decision, null);

    // The last request stays too, and one that arrives does not take its place.
    await box.json(['approval', 'resolve', second, '--decision', 'allow']);
    await shown('Allowed with the CLI').waitFor();
    const [third] = await askToDeploy('script', 'everywhere');
    await button('Go to the next request').waitFor();
    await press('Control+Enter');
    await shown('production').waitFor();
    await openApprovals();
    await shown('everywhere').waitFor();

    await ui.clearNotifications();
    // A row ignores clicks for its first moments in another's place.
    const denyFromRow = async () => {
      await ui.clickInline(ui.need('script, needs approval'), 'Deny');
      await ui.status('Answering…').waitFor({ timeout: 3000 });
      return true;
    };
    await loseTo(third, () => waitFor('the answer to be sent', denyFromRow));
    await ui.notification(loss).waitFor();
  });

  it('keeps the request, its place and its reason through History, and scrolls it by keyboard at once', async () => {
    const ids = await askToDeploy('script', 'staging', 'production', LONG);
    await openApprovals();
    await press('n', 'N');
    await shown('step 200').waitFor();
    const body = panel.locator('.request-body');
    await press('ArrowDown');
    await waitFor('a line to scroll', async () => (await scrollOf(body)) > 0);
    await press('PageDown');
    const place = await scrollOf(body);
    assert.ok(place > 200, `${place}`);
    await press('d');
    await ui.page.keyboard.type('Too long');
    assert.equal(await keys(), 'Enter denyEsc leave the box');
    await settled();
    await press('Control+Enter', 'Escape', 'h');
    await panel.getByRole('tab', { name: 'History', selected: true }).waitFor();
    await press('Control+Enter', 'n', 'h');
    await shown('step 200').waitFor();
    assert.deepEqual([await scrollOf(body), await reason().inputValue()], [place, 'Too long']);
    assert.match(await keys(), /^Mod\+Enter allow.*N next/);
    await press('End');
    await waitFor('the end', () =>
      body.evaluate((one) => one.scrollTop + one.clientHeight >= one.scrollHeight - 1),
    );
    assert.equal((await box.json(['approval', 'list'])).length, 3);

    await press('Control+Enter');
    await shown('staging').waitFor();
    await settled();
    await press('d', 'Control+Enter');
    await shown('production').waitFor();
    await settled();
    await press('d', 'Enter');
    await panel.getByText('No request waits for you').waitFor();
    const decisions = await Promise.all(ids.map(async (id) => (await rowOf(id)).decision));
    assert.deepEqual(decisions, ['allow', 'deny', 'allow']);
  });

  it('allows once with the chord whatever has the focus, and shows in History the rule that was added', async () => {
    await doneAgent(box, 'tagger');
    const tags = ['one', 'two', 'three', 'four'];
    box.model.on('Tag it', ...tags.map((tag) => shell(`git tag ${tag}`)), say('Tagged.'));
    await tell(box, 'tagger', 'Tag it');
    await pendingApproval(box, 'tagger');
    await openApprovals();
    const reach = async (tag: string) => {
      await panel.locator('.command', { hasText: `git tag ${tag}` }).waitFor();
      await settled();
    };
    const holders = [button('Always Allow'), button('Deny'), panel.getByRole('radio').last()];
    for (const [index, holder] of holders.entries()) {
      await reach(tags[index]);
      await holder.focus();
      await press('Control+Enter');
    }
    await reach('four');
    assert.deepEqual(await box.json(['rules', 'allowed']), []);
    assert.match(box.git(['tag']), /one\nthree\ntwo/);

    await panel.getByRole('radio').first().focus();
    await press('ArrowDown', 'Shift+Tab', 'Shift+Tab', 'Shift+Tab', 'Enter');
    await ui.status('and added Bash(git tag:*)').waitFor();
    await press('h');
    await button(/git tag four.*Allowed in the editor, adding the rule Bash\(git tag:\*\)/).waitFor();

    await askToDeploy('script', LONG);
    for (const [theme, title] of Object.entries(THEMES)) {
      await ui.run('Preferences: Color Theme');
      await ui.input('Select Color Theme').fill(title);
      await ui.pick(title);
      await panel.locator(`body.vscode-${theme}`).waitFor();
      for (const tab of ['History', 'Pending']) {
        await panel.getByRole('tab', { name: tab }).click();
        assert.deepEqual(await seriousViolations(panel), []);
        await ui.screenshot(`answers-${tab.toLowerCase()}-${theme}`);
      }
    }

    const place = await button('Allow').boundingBox();
    await box.json(['controller', 'stop']);
    await panel.locator('.banner.outage').waitFor();
    assert.deepEqual(await button('Allow').boundingBox(), place);
    await ui.page.setViewportSize({ width: 780, height: 860 });
    await panel.getByRole('tab', { name: 'History' }).click({ timeout: 10_000 });
    await ui.screenshot('answers-outage');
    await box.json(['controller', 'start']);
    await panel.locator('.banner.outage').waitFor({ state: 'detached' });
  });

  it('closes a reason box with its request, and hands back what was typed', async () => {
    const [id] = await askToDeploy('script', 'staging');
    await ui.clickInMenu(ui.need('script, needs approval'), 'Deny with Reason');
    const field = await ui.textBox('why, or what to do instead');
    await field.fill('Wait for the freeze');
    await box.json(['approval', 'resolve', id, '--decision', 'allow']);
    await ui.tab(/^Deny /).waitFor({ state: 'detached' });
    await ui.notification(/Nothing was sent.*already allowed with the CLI.*Wait for the freeze/).waitFor();
  });

  it('offers no other request for a click on a row that has gone', async () => {
    const [id] = await askToDeploy('first', 'staging');
    const [other] = await askToDeploy('second', 'production');
    await askToDeploy('third', 'everywhere');
    await ui.need('third, needs approval').waitFor();
    const item = ui.page.getByRole('menuitem', { name: 'Deny with Reason' });
    await waitFor('its menu', async () => {
      await ui.need('first, needs approval').click({ button: 'right' });
      await item.waitFor({ timeout: 3000 });
      return true;
    });
    await box.json(['approval', 'resolve', id, '--decision', 'allow']);
    await box.json(['approval', 'resolve', other, '--decision', 'deny']);
    await ui.page.locator('.monaco-list-row[aria-label^="second, needs"]').waitFor({ state: 'detached' });
    await item.click();
    // Either of the two could have been meant.
    await ui.status('That no longer waits for you.').waitFor();
    assert.ok(await ui.page.locator('.quick-input-widget').isHidden());
  });

  it("scrolls a transcript's request by keyboard, and tells there of a lost answer", async () => {
    await doneAgent(box, 'docked');
    box.model.on('Touch it', shell(`touch docked\n${LONG.replaceAll('step', 'echo')}`), say('Touched.'));
    await tell(box, 'docked', 'Touch it');
    const { id } = await pendingApproval(box, 'docked');
    await ui.row('docked', 'needs approval').click({ position: { x: 60, y: 10 } });
    panel = await ui.panel(/^docked$/);
    await settled();
    await button('Deny').focus();
    await press('Control+Enter', 'PageDown');
    await waitFor('it to scroll', async () => (await scrollOf(panel.locator('.card-body'))) > 0);
    await reason().fill('Leave it be');
    await loseTo(id, () => button('Deny').click());
    await ui.notification(/Your Deny was not used.*docked was already allowed in another window/).waitFor();
    await panel.getByRole('log').getByText('Touched.').waitFor();
    assert.ok(existsSync(path.join(box.repo, 'docked')));
    await panel.getByText('Your reason was not sent: Leave it be').waitFor();
    await button('Dismiss').click();
    await panel.getByText('Allowed in the editor').waitFor({ state: 'detached' });
  });

  it('takes the words typed into the Answer list, and closes it when someone else answers', async () => {
    await doneAgent(box, 'curious');
    box.model.on(
      'Ask me',
      ask('Which store?', ['Postgres', 'SQLite']),
      ask('Which extras?', ['Lint', 'Docs'], { multiSelect: true }),
      ask('Which cache?', ['Redis', 'None']),
      ask('Which port?', ['80', '443']),
    );
    await tell(box, 'curious', 'Ask me');
    const open = (question: string) =>
      ui.clickInline(ui.need(`curious, has a question, ${question}`), 'Answer');
    const sendWords = async (words: string) => {
      assert.equal(await (await ui.textBox('Your answer to curious')).inputValue(), words);
      await ui.enter('Your answer to curious', words);
      await toldToModel(box, words);
    };
    await open('Which store');
    await ui.enter('Select an answer', 'Use MySQL');
    await sendWords('Use MySQL');
    await open('Which extras');
    await ui.pick('Lint', 'Select all that apply');
    await ui.enter('Select all that apply', 'and a changelog');
    await sendWords('Lint, and a changelog');
    await open('Which cache');
    await ui.enter('Select an answer', 'red');
    await toldToModel(box, '"Redis"');

    await open('Which port');
    await ui.input('Select an answer').fill('Any free one');
    await box.json(['answer', 'curious', '2']);
    await ui.input('Select an answer').waitFor({ state: 'hidden' });
    await ui.notification(/already answered with the CLI: "443".*Any free one/).waitFor();
    const late = await box.genie(['answer', 'curious', '1']);
    assert.equal(late.code, 1);
    assert.match(late.stderr, /already answered with the CLI: "443"\. Your answer was not used/);
  });
});
