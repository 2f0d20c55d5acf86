import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { FrameLocator } from 'playwright-core';
import {
  ask,
  connect,
  gate,
  killController,
  pendingApproval,
  say,
  shell,
  tell,
  together,
  waitFor,
  writeFile,
} from '../rig';
import type { Workbench } from '../rig/editor';
import { seriousViolations } from '../rig/editor/accessibility';
import { useSitting } from '../rig/editor/sitting';
import { doneAgent, toldToModel } from '../rig/editor/staging';
import { watchFor } from '../rig/editor/watch';
import { appendSteps } from '../rig/long-log';

const HOSTILE = [
  'Look at README.md and `README.md:1`.',
  '<img src="x" onerror="document.body.dataset.ran = 1"><script>document.body.dataset.ran = 1</script>',
  '[Quit](command:workbench.action.quit) [Run](javascript:void(0)) [Open](vscode://file/etc/hosts)',
  '![tracker](https://tracker.example.invalid/pixel.png) [Docs](https://docs.example.invalid/)',
].join('\n\n');

describe('the panels of the installed extension, with a real agent', function () {
  this.timeout(600_000);
  let ui: Workbench;
  let panel: FrameLocator;
  /** Whose transcript was opened last. */
  let agent: string;
  const box = useSitting((opened) => (ui = opened));

  const button = (name: string | RegExp) => panel.getByRole('button', { name, exact: true });
  const said = (text: string | RegExp) => panel.getByRole('log').getByText(text);
  const messageBox = () => panel.getByRole('textbox', { name: `Message ${agent}` });
  const assertAccessible = async () => assert.deepEqual(await seriousViolations(panel), []);

  async function reply(text: string) {
    await messageBox().fill(text);
    await messageBox().press('Enter');
    await box.model.waitForRequest(text);
  }

  async function openTranscript(name: string) {
    agent = name;
    await ui.row(name).click({ position: { x: 60, y: 10 } });
    panel = await ui.panel(new RegExp(`^${name}$`));
    await messageBox().waitFor();
  }

  /** Opens the transcript of a new agent that has said this. */
  async function meet(name: string, answer = 'Ready when you are.') {
    box.model.on('Look around', say(answer));
    await doneAgent(box, name, 'Look around');
    await ui.row(name, 'done').waitFor();
    await openTranscript(name);
    await said(answer.slice(0, 8)).waitFor();
  }

  async function askToDeploy(...inputs: string[]) {
    const client = await connect(box);
    for (const input of inputs)
      await client.request('approvals/request', { tool: 'Deploy', input, agent: 'script' });
    client.close();
  }

  it('streams the transcript of a first agent, with its tool calls folded', async () => {
    const rest = gate(say(HOSTILE));
    box.model.on('Look around', together(say('I will **list** the files.'), shell('ls')), rest);
    await ui.run('Genie: New Agent');
    await ui.answerDialog('Let Genie trust sample?', 'Trust');
    await ui.pick('engineer', 'Select a role');
    await ui.pick('Model', 'Select the program');
    await ui.enter('from its role', 'claude-haiku-4-5');
    await ui.pick('Permissions', 'Select the program');
    await ui.pick('manual', 'Select what it may do');
    await ui.input('Select the program').waitFor();
    await ui.screenshot('agent-options');
    await ui.pick('Default');
    await ui.pick('This folder', 'Select where it works');
    await ui.enter('What should engineer do?', 'Look around');
    assert.match((await rest.reached()).model, /haiku/);
    await ui.row('engineer', 'working').waitFor();
    await openTranscript('engineer');
    await panel.locator('strong', { hasText: 'list' }).waitFor();
    await panel.locator('header').getByText('working').waitFor();
    assert.equal(await said('README.md').count(), 0);

    rest.release();
    await said('Look at README.md').waitFor();
    await panel.locator('header').getByText('done').waitFor();
    await panel
      .locator('header')
      .getByText(/\d tokens/)
      .waitFor();
    await button('Bash ls').click();
    await panel.locator('.output', { hasText: 'README.md' }).waitFor();
    await button('Follow the Latest').click();
    // The turn ended in front of the user.
    await ui.view('Needs You').getByText('Nothing needs you').waitFor();
  });

  it("keeps an agent's HTML, commands and images inert, and opens its paths", async () => {
    await meet('hostile', HOSTILE);
    await said('<script>document.body').waitFor();
    await said('[image: tracker]').waitFor();
    assert.equal(await panel.locator('body img, body script, body[data-ran]').count(), 0);
    const links = await panel
      .locator('[href]:not(link)')
      .evaluateAll((all) => all.map((link) => link.getAttribute('href')));
    assert.deepEqual(links, ['https://docs.example.invalid/']);
    await assertAccessible();
    await button('README.md:1').click();
    await ui.editorText(/sample/i).waitFor();
  });

  it('takes a reply, shows its delivery, and answers questions in place', async () => {
    await meet('asker');
    box.model.on(
      'Set up the store',
      ask('Which store?', ['Postgres', 'SQLite']),
      ask('Which extras?', ['Lint', 'Docs', 'Tests'], { multiSelect: true }),
      ask('Which port?', ['80', '443']),
      say('All set.'),
    );
    await reply('Set up the store');
    await panel.getByText('Delivered to asker.').waitFor();
    assert.equal(await messageBox().inputValue(), '');
    await button('SQLite').click();
    await toldToModel(box, '"SQLite"');
    await panel.getByRole('checkbox', { name: 'Lint' }).click();
    await panel.getByRole('checkbox', { name: 'Tests' }).click();
    await assertAccessible();
    await button('Answer').click();
    await toldToModel(box, 'Lint, Tests');
    await button('443').waitFor();
    await panel.getByPlaceholder('Answer in your own words').last().fill('Use 8080');
    await button('Answer').click();
    await toldToModel(box, 'Use 8080');
    await said('All set.').waitFor();
  });

  it('allows an edit from its diff, in place', async () => {
    await meet('writer');
    box.model.on('Write the notes', writeFile('notes.txt', 'first line\nsecond line\n'), say('Written.'));
    await reply('Write the notes');
    const request = panel.getByRole('region', { name: 'Approval' });
    await request.locator('ins', { hasText: 'second line' }).waitFor();
    await button('Allow').click();
    await said('Written.').waitFor();
    assert.equal(readFileSync(path.join(box.repo, 'notes.txt'), 'utf8'), 'first line\nsecond line\n');
    await panel.getByRole('log').locator('ins', { hasText: 'second line' }).waitFor();
  });

  it('saves the wider rule for this repository, and removes it again', async () => {
    await meet('tagger');
    box.model.on('Tag it', shell('git tag first'), say('Tagged.'));
    await reply('Tag it');
    await ui.need('tagger, needs approval').click({ position: { x: 60, y: 10 } });
    panel = await ui.panel('Approvals');
    assert.ok(await panel.getByRole('radio', { name: 'Bash(git tag first)' }).isChecked());
    await panel.getByRole('radio', { name: 'Bash(git tag:*)' }).check();
    await assertAccessible();
    await ui.screenshot('rule-choice');
    await button('Always Allow').click();
    const allowed = () => box.json(['rules', 'allowed']);
    await waitFor('the rule', async () => (await allowed()).length > 0);
    assert.deepEqual(await allowed(), [{ rule: 'Bash(git tag:*)', repository: box.repo }]);

    await ui.run('Genie: Remove Allow Rules');
    await ui.page.locator('.quick-input-list').getByText('Bash(git tag:*)').click();
    await ui.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await waitFor('the rule to go', async () => (await allowed()).length === 0);
  });

  it('marks hidden characters in Approvals, moves no button when others arrive, and denies with a reason', async () => {
    await meet('messy');
    box.model.on('Make a mess', shell('touch mess # \u202eyfir\u200bev'), say('Understood.'));
    await reply('Make a mess');
    await ui.need('messy, needs approval').click({ position: { x: 60, y: 10 } });
    panel = await ui.panel('Approvals');
    await panel.getByText('holds hidden or direction-changing').waitFor();
    assert.deepEqual(await panel.locator('.command mark').allInnerTexts(), ['\\u202e', '\\u200b']);
    await panel.getByText(box.repo).waitFor();
    const place = await button('Allow').boundingBox();

    await askToDeploy('north', 'south', 'overseas');
    await ui.tab('Approvals (4)').waitFor();
    await button(/Deploy: overseas/).waitFor();
    assert.deepEqual(await button('Allow').boundingBox(), place);
    await panel.getByRole('heading', { name: 'messy asks to use Bash' }).waitFor();
    await assertAccessible();

    await panel.getByPlaceholder('Reason for denying').last().fill('Keep it tidy');
    await button('Deny').click();
    await toldToModel(box, 'Keep it tidy');
    assert.ok(!existsSync(path.join(box.repo, 'mess')));
    await panel.getByRole('heading', { name: 'script asks to use Deploy' }).waitFor();
    assert.deepEqual(await button('Allow').boundingBox(), place);

    await panel.getByRole('tab', { name: 'History' }).click();
    await button(/touch mess.*Denied in the editor: Keep it tidy/).click();
    await panel.locator('.command', { hasText: 'touch mess' }).waitFor();
    await assertAccessible();
  });

  it('goes through requests by keyboard, holds one that was decided elsewhere, and keeps a history', async () => {
    await askToDeploy('staging', 'production', 'everywhere');
    // While an earlier test's rows go away, a click can meet the row below.
    await ui.need('script, needs approval, Deploy: everywhere').waitFor();
    await waitFor('three rows in Needs You', async () => (await ui.need('').count()) === 3);
    await ui.need('script, needs approval, Deploy: staging').click({ position: { x: 60, y: 10 } });
    panel = await ui.panel('Approvals (3)');
    const shown = (text: string | RegExp) => panel.getByRole('region', { name: 'Request' }).getByText(text);
    await shown(/\d+s left/).waitFor();
    await shown('staging').click();
    await ui.page.keyboard.press('n');
    await shown('production').waitFor();
    await button('Allow').click({ trial: true });
    await ui.page.keyboard.press('Control+Enter');
    await shown('everywhere').waitFor();

    await ui.run('Genie: Deny');
    await ui.page.locator('.quick-input-list').getByText('Deploy: everywhere').waitFor();
    // As the editor does, now and then, a moment after the palette has closed.
    await waitFor('the panel to take the focus', async () => {
      await button('Deny').focus();
      await ui.page.evaluate('new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))');
      return (await ui.page.evaluate('document.activeElement.tagName')) === 'IFRAME';
    });
    assert.ok(await ui.page.locator('.quick-input-widget').isVisible(), 'the list has closed');
    await ui.pick('Deploy: everywhere');
    await shown('Denied in the editor').waitFor();
    assert.equal(await button('Allow').count(), 0);
    await button('Go to the next request').click();
    await shown('staging').waitFor();
    await button('Deny').click();
    await panel.getByText('No request waits for you').waitFor();

    await panel.getByRole('tab', { name: 'History' }).click();
    await button(/Deploy: production.*Allowed in the editor/).waitFor();
    await assertAccessible();
  });

  it("types in the agent's terminal, which the transcript shows", async () => {
    await meet('typist', 'Understood.');
    await button('Open Terminal').click();
    await ui.typeLine(ui.terminal('Understood.'), 'typed in the pane');
    await box.model.waitForRequest('typed in the pane');
    await openTranscript('typist');
    await said('typed in the pane').waitFor();
  });

  it('comes back after a killed controller and a reload, with the unsent text', async () => {
    await ui.run('Genie: Show Approvals');
    await (await ui.panel('Approvals')).getByText('No request waits for you').waitFor();
    await meet('survivor', 'Said before the crash.');
    await button('Open Terminal').click();
    await ui.terminal('Said before the crash.').waitFor();
    await openTranscript('survivor');
    await messageBox().fill('Half a thought');
    const outage = await watchFor(panel.locator('body'), 'Reconnecting to the controller');
    await killController(box);
    await outage();
    await panel.getByText('Reconnecting to the controller').first().waitFor({ state: 'detached' });
    await ui.reload();
    await ui.tab('survivor · done').waitFor();
    await said('Said before the crash.').waitFor();
    assert.equal(await messageBox().inputValue(), 'Half a thought');
    box.model.on('Half a thought', say('Still here.'));
    await messageBox().press('Enter');
    await said('Still here.').waitFor();

    await ui.run('Genie: Show Approvals');
    await (await ui.panel('Approvals')).getByText('No request waits for you').waitFor();
    await waitFor('one Approvals tab', async () => (await ui.tab('Approvals').count()) === 1);
  });

  it('finds words from the palette', async () => {
    box.model.on('Make a heap', shell('touch heap'), say('Understood.'));
    await doneAgent(box, 'sought');
    await tell(box, 'sought', 'Make a heap');
    const { id } = await pendingApproval(box, 'sought');
    await box.json(['approval', 'resolve', id, '--decision', 'deny', '--reason', 'Keep it spotless']);
    await waitFor('the words to be found', async () =>
      (await box.genie(['search', 'spotless'])).stdout.includes('Keep it'),
    );
    await ui.run('Genie: Search Transcripts');
    await ui.input('Words that an agent').fill('spotless');
    await ui.pick('Keep it spotless');
    panel = await ui.panel(/^sought$/);
    await panel.locator('.row.current', { hasText: 'Keep it spotless' }).waitFor();
    await button('Close (Escape)').click();
    await button('Follow the Latest').click();
  });

  it('holds little of 50,000 entries, stays where the user scrolled to, and searches all of them', async () => {
    await meet('veteran');
    const log = (await box.agent('veteran')).transcript!;
    await button('Stop Agent').click();
    await panel.getByText('veteran is stopped.').waitFor();
    const isInView = (text: string) =>
      said(text).evaluate((element) => {
        const { top, bottom } = element.getBoundingClientRect();
        const frame = element.closest('.scroller')!.getBoundingClientRect();
        return top >= frame.top && bottom <= frame.bottom;
      });
    const waitForView = (text: string) => waitFor(`"${text}" to be in view`, () => isInView(text));
    appendSteps(log, 1, 12_500);
    await waitForView('Step 12500 is');

    await panel.getByRole('log').hover();
    await waitFor('the wheel to reach earlier steps', async () => {
      await ui.page.mouse.wheel(0, -1500);
      return (await said('Step 12380 is').count()) > 0;
    });
    assert.equal(await said('Step 12500 is').count(), 0);
    assert.ok((await panel.locator('body *').count()) < 4000);

    await button('Find').click();
    await panel.getByPlaceholder('Find in transcript').last().fill('OUTPUT OF 777:');
    await panel.getByText('1 of 1').waitFor();
    await waitForView('Take step 777.');
    await panel.locator('.row.current .output', { hasText: 'output of 777:' }).waitFor();
    appendSteps(log, 12_501, 12_502);
    await panel.getByPlaceholder('Find in transcript').last().fill('Take step 1250');
    await panel.getByText('4 of 4').waitFor();
    await waitForView('Take step 12502.');
    await button('Close (Escape)').click();

    await panel.getByRole('log').press('Home');
    await waitForView('Look around');
    await panel.getByRole('log').press('End');
    await waitForView('Step 12502 is');
  });
});
