import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { FrameLocator, Locator } from 'playwright-core';
import { MAX_ATTACHED_BYTES } from '../../protocol/limits';
import {
  commitFiles,
  converse,
  gate,
  say,
  shell,
  tell,
  tool,
  usageLimit,
  waitFor,
  writeFile,
  writeFiles,
} from '../rig';
import type { Workbench } from '../rig/editor';
import { seriousViolations } from '../rig/editor/accessibility';
import { WINDOW_SIZE } from '../rig/editor/launcher';
import { useSitting } from '../rig/editor/sitting';
import { doneAgent } from '../rig/editor/staging';
import { recordLog } from '../rig/logs';

const FAKE_AGENT = path.join(__dirname, '../rig/fake-acp.cjs');
const HOSTILE = '<img src=x> $(zap).txt';

describe('steering a real agent, in the installed extension', function () {
  this.timeout(600_000);
  let ui: Workbench;
  let panel: FrameLocator;
  const box = useSitting((opened) => (ui = opened));

  const button = (name: string | RegExp, within: FrameLocator | Locator = panel) =>
    within.getByRole('button', { name, exact: true });
  const messageBox = () => panel.getByRole('textbox', { name: /^Message / });
  const prompt = (text: string) => panel.locator('.row.user', { hasText: text });
  const chips = () => panel.locator('.composer .chip');
  const dialog = (text: string | RegExp) => ui.page.locator('.monaco-dialog-box', { hasText: text });
  const read = (file: string, folder = box.repo) =>
    existsSync(path.join(folder, file)) ? readFileSync(path.join(folder, file), 'utf8') : null;

  async function inFront(name: string) {
    panel = await ui.panel(new RegExp(`^${name}$`));
    await panel.getByRole('textbox', { name: `Message ${name}` }).waitFor();
  }

  async function openTranscript(name: string) {
    await ui.row(name).click({ position: { x: 60, y: 10 } });
    await inFront(name);
  }

  async function photograph(name: string) {
    for (const theme of ['Light', 'Dark']) {
      await ui.run('Preferences: Color Theme');
      await ui.input('Select Color Theme').fill(`${theme} Modern`);
      await ui.pick(`${theme} Modern`);
      await panel.locator(`body.vscode-${theme.toLowerCase()}`).waitFor();
      assert.deepEqual(await seriousViolations(panel), []);
      await ui.screenshot(`steering-${name}-${theme.toLowerCase()}`);
    }
  }

  /** Starts a turn that goes on until it is interrupted. Gives a wait for that. */
  async function keepBusy(name: string, text: string) {
    const held = gate(say('Too late.'), { preface: 'Working on it.' });
    box.model.on(text, held);
    await tell(box, name, text);
    const request = await held.reached();
    await button('Stop').waitFor();
    return () => waitFor(`"${text}" to be interrupted`, () => request.aborted);
  }

  /** As another program hands a file over: with its content, and without a path. */
  async function handOver(type: 'paste' | 'drop', name: string, content: Buffer | number) {
    const file = { type, name, content: typeof content === 'number' ? content : [...content] };
    await messageBox().evaluate((element, { type, name, content }) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(content as number[])], name));
      const init = { clipboardData: data, dataTransfer: data, bubbles: true, cancelable: true };
      element.dispatchEvent(type === 'paste' ? new ClipboardEvent(type, init) : new DragEvent(type, init));
    }, file);
  }

  async function dragFromExplorer(name: string) {
    await ui.run('View: Show Explorer');
    await ui.sidebar.getByRole('treeitem', { name }).hover();
    const { x, y } = (await messageBox().boundingBox())!;
    await ui.page.mouse.down();
    // Without Shift, VS Code opens the file in a tab.
    await ui.page.keyboard.down('Shift');
    await waitFor('the page to offer the drop', async () => {
      for (const offset of [40, 50]) await ui.page.mouse.move(x + offset, y - 100, { steps: 4 });
      return panel.getByText('Drop to attach').isVisible();
    });
    await ui.screenshot('steering-drop');
    await ui.page.mouse.up();
    await ui.page.keyboard.up('Shift');
    await ui.activityIcon.click();
  }

  it('stops a turn, sends now, and sends pasted, dropped and picked files', async () => {
    writeFiles(box.repo, { 'design.md': 'Round corners.', 'picked.txt': 'Picked.' });
    await doneAgent(box, 'ada');
    await openTranscript('ada');
    assert.equal(await button('Stop').count(), 0);

    for (const [text, stop] of Object.entries({
      'Edit the wrong file': () => button('Stop').click(),
      'Edit another wrong file': () => messageBox().press('Escape'),
      'Edit a third': async () => {
        await ui.row('ada', 'working').waitFor();
        await ui.clickInMenu(ui.row('ada'), 'Interrupt');
      },
    })) {
      const interrupted = await keepBusy('ada', text);
      await stop();
      await interrupted();
      await panel.locator('header').getByText('interrupted').waitFor();
      assert.equal(await button('Stop').count(), 0);
    }

    const picture = await ui.page.screenshot({ clip: { x: 0, y: 30, width: 160, height: 160 } });
    await handOver('paste', 'screen.png', picture);
    await chips().locator('canvas').waitFor();
    await handOver('drop', HOSTILE, Buffer.from('Dropped.'));
    await button(`Remove ${HOSTILE}`).click();
    await handOver('drop', 'film.mov', MAX_ATTACHED_BYTES + 2 ** 20);
    await panel.getByRole('alert').getByText('Not attached. film.mov has 11.0 MB').waitFor();
    await dragFromExplorer('design.md');
    await button('Remove design.md').waitFor();
    await button('Attach Files').click();
    const field = ui.page.locator('.quick-input-box input');
    await ui.page.locator('.quick-input-list').getByText('picked.txt').waitFor();
    await field.fill(path.join(box.repo, 'picked.txt'));
    await field.press('Enter');
    await button('Remove picked.txt').waitFor();

    // A refused message comes back whole, and outlasts its tab.
    box.git(['clean', '-fq', 'picked.txt']);
    await messageBox().fill('Make it look like this');
    await messageBox().press('Enter');
    await panel.getByRole('alert').getByText('picked.txt').waitFor();
    await ui.closeEditors();
    await openTranscript('ada');
    assert.deepEqual([await messageBox().inputValue(), await chips().count()], ['Make it look like this', 3]);
    await button('Remove picked.txt').click();

    const interrupted = await keepBusy('ada', 'Restyle the page');
    await button('Send Now').waitFor();
    await chips().locator('canvas').waitFor();
    await photograph('composer');
    box.model.on('Make it look like this', say('I see it.'));
    await messageBox().press('Alt+Enter');
    await interrupted();
    const request = await box.model.waitForRequest('Make it look like this');
    assert.match(JSON.stringify(request.body.messages), /"type":"image"/);
    assert.match(request.latest, /design\.md/);
    const sent = prompt('Make it look like this');
    await sent.locator('.chip canvas').waitFor();
    await panel.getByRole('log').getByText('I see it.').waitFor();
    assert.equal(await chips().count(), 0);
    await photograph('sent');
    await button(/design\.md/, sent).click();
    await ui.editorText('Round corners.').waitFor();
  });

  it("opens a turn's files, rewinds it, undoes that, and forks from before it", async () => {
    commitFiles(box, box.repo, { 'cart.js': 'old total\n', 'gone.js': 'unused\n', 'util.js': 'helper\n' });
    await box.json(['spawn', 'bob', 'Get ready', '--provider', 'codex', '--permission-mode', 'acceptEdits']);
    await box.waitForAgent('bob', { activity: 'done' });
    const command = `echo 'new total' > cart.js; rm gone.js; mv util.js helpers.js; printf 'a\\0b' > logo.bin; echo fresh > '${HOSTILE}'`;
    box.model.on('Rework the cart', shell(command), say('Reworked.'));
    await openTranscript('bob');
    await converse(box, 'bob', 'Rework the cart');
    const changes = () => panel.getByRole('group', { name: 'Changed 5 files' });
    await button(`${HOSTILE} added`, changes()).waitFor();
    await photograph('turn');

    for (const [name, ...texts] of [
      ['cart.js modified', 'old total', 'new total'],
      ['gone.js deleted', 'unused'],
      ['helpers.js renamed from util.js', 'helper'],
      ['logo.bin added', '3 bytes: not text'],
    ]) {
      await button(name!, changes()).click();
      for (const text of texts) await ui.editorText(text).first().waitFor();
      await ui.screenshot(`steering-diff-${String(name).split(' ')[1]}`);
      await openTranscript('bob');
    }
    await button('Open All', changes()).click();
    await ui.tab('Rework the cart').waitFor();
    await ui.editorText('new total').first().waitFor();
    await ui.screenshot('steering-diff-all');
    await openTranscript('bob');

    await button('Rewind to Here', prompt('Rework the cart')).press('Enter');
    await dialog(/before "Rework the cart".*own checkout.*cart\.js is put back/s).waitFor();
    await ui.screenshot('steering-rewind-question');
    assert.equal(read('cart.js'), 'new total\n');
    await ui.answerDialog('Rewind bob', 'Rewind Anyway');
    await prompt('Rework the cart').getByText('Rewound').waitFor();
    await button('Undo Rewind').waitFor();
    assert.deepEqual(
      ['cart.js', 'gone.js', HOSTILE].map((file) => read(file)),
      ['old total\n', 'unused\n', null],
    );
    assert.equal(await prompt('Get ready').getByText('Rewound').count(), 0);
    await ui.screenshot('steering-rewound-notification');
    await button('Undo', ui.notification('Rewound bob')).click();
    await ui.answerDialog('before a rewind', 'Rewind Anyway');
    await panel.locator('.rewound').first().waitFor({ state: 'detached' });
    await waitFor('the files to be back', () => read('cart.js') === 'new total\n');

    await button('Fork from Here', prompt('Rework the cart')).click();
    await ui.pick('Name', 'Select the program for the new agent');
    await ui.enter('bob-fork', 'twin');
    await ui.input('Select the program for the new agent').waitFor();
    await ui.screenshot('steering-fork');
    await ui.pick('Fork to Claude Code');
    await inFront('twin');
    const twin = await box.agent('twin');
    assert.deepEqual([twin.provider, read('cart.js', twin.cwd)], ['claude', 'old total\n']);

    box.model.on('Try another way', writeFile(path.join(twin.cwd, 'other.js'), 'other\n'), say('Tried.'));
    await converse(box, 'twin', 'Try another way');
    await button('other.js added').waitFor();
    await ui.clearNotifications();
    await ui.run('Genie: Rewind');
    await ui.pick('twin', 'Select an agent');
    await ui.input('Select the first turn to undo').waitFor();
    await ui.screenshot('steering-rewind-list');
    await ui.pick('Try another way');
    await ui.answerDialog('Rewind twin', 'Rewind');
    await button('Undo Rewind').waitFor();
    assert.equal(read('other.js', twin.cwd), null);
    await ui.clearNotifications();
    await photograph('rewound');
    await ui.page.setViewportSize({ width: 780, height: 860 });
    await panel.getByText('Rewind to Here').last().waitFor({ state: 'hidden' });
    await ui.screenshot('steering-narrow');
    await ui.page.setViewportSize(WINDOW_SIZE);
  });

  it('adopts a conversation, changes its model, and forks it, also at a usage limit', async () => {
    await recordLog(box, 'claude', 'Begun $(zap) outside');
    await ui.run('Genie: Adopt Conversation');
    await ui.input('Select a conversation').waitFor();
    await ui.screenshot('steering-adopt');
    await ui.pick('(zap) outside');
    await ui.answerDialog('Let Genie trust sample?', 'Trust');
    await ui.enter('A name for the agent', 'found');
    await inFront('found');
    await prompt('Begun $(zap) outside').waitFor();

    await ui.clickInMenu(ui.row('found'), 'Resume With');
    await ui.pick('Model', 'Select what to change');
    await ui.enter('as it is', 'claude-haiku-4-5');
    await ui.pick('Permissions', 'Select what to change');
    await ui.pick('acceptEdits', 'Select what it may do');
    await ui.input('Select what to change').waitFor();
    await ui.screenshot('steering-resume-with');
    await ui.pick('Resume found');
    await ui.status('found goes on with claude-haiku-4-5 and acceptEdits').waitFor();
    const request = await converse(box, 'found', 'Go on');
    assert.match(request.model, /haiku/);
    assert.match(request.userTexts[0]!, /outside/);

    await ui.run('Genie: Fork');
    await ui.pick('found', 'Select an agent');
    await ui.pick('Fork to Claude Code', 'Select the program for the new agent');
    await inFront('found-fork');
    await prompt('Go on').waitFor();

    box.model.on(
      ({ provider, latest }) => provider === 'claude' && latest.includes('Use it up'),
      usageLimit(),
    );
    await tell(box, 'found-fork', 'Use it up');
    await button('Fork to Codex').waitFor();
    await photograph('limit');
    await ui.need('.*found-fork, hit a usage limit').hover();
    await button('Fork to Another Provider', ui.need('.*found-fork, hit')).waitFor();
    await button('Fork to Codex').click();
    await inFront('found-fork-fork');
    const handedOver = await converse(box, 'found-fork-fork', 'Where were we?');
    assert.equal(handedOver.provider, 'codex');
    assert.match(JSON.stringify(handedOver.body), /Use it up/);
  });

  it("starts OpenCode, allows its edit and its command, lists all of a rewind, and signs in a user's own agent", async () => {
    const key = path.join(box.home, 'key');
    const goose = { acp: ['node', FAKE_AGENT, 'signed-out', key] };
    box.writeSettings({ providers: { copilot: { command: 'no-copilot' }, goose } });
    commitFiles(box, box.repo, { 'tax.js': 'const rate = 19;\n' });
    await box.json(['trust']);
    const command = `for n in 1 2 3 4 5 6 7 8 9; do echo $n > table-$n.txt; done # ${'wide '.repeat(40)}end`;
    const edit = { filePath: path.join(box.repo, 'tax.js'), oldString: '19', newString: '21' };
    box.model.on('Raise the tax', tool('edit', edit), shell(command), say('Raised to **21**.'));

    await ui.run('Genie: New Agent');
    await ui.pick('engineer', 'Select a role');
    await ui.pick('Permissions', 'Select the program');
    await ui.pick('asks before it changes', 'Select what it may do');
    await ui.input('Select the program').waitFor();
    const rows = await ui.page.locator('.quick-input-list .monaco-list-row').allInnerTexts();
    assert.match(
      rows.join(),
      /Gemini CLI.*OpenCode.*goose.*Skill.*Copilot CLI.*npm install -g @github\/copilot/s,
    );
    await ui.screenshot('providers-list');
    await ui.pick('OpenCode');
    await ui.pick('This folder', 'Select where it works');
    await ui.enter('What should engineer do?', 'Raise the tax');
    await ui.row('engineer', 'needs approval').waitFor({ timeout: 120_000 });
    await openTranscript('engineer');
    await panel.locator('header').getByText('OpenCode').waitFor();
    await panel.locator('.card').getByText('const rate = 21;').waitFor();
    await ui.screenshot('providers-edit');
    await button('Allow').click();
    await panel.locator('.card').getByText(command).waitFor();
    assert.deepEqual([read('tax.js'), read('table-1.txt')], ['const rate = 21;\n', null]);
    await ui.screenshot('providers-command');
    await ui.clickInMenu(ui.row('engineer'), 'Open Terminal');
    await ui.terminal('type a number').waitFor();
    await ui.screenshot('providers-pane');
    await ui.closeEditors();
    await openTranscript('engineer');
    await button('Allow').click();
    await panel.getByRole('group', { name: 'Changed 10 files' }).waitFor();
    await panel.getByRole('log').getByText('Raised to 21.').waitFor();
    await panel.getByRole('log').locator('.edit').getByText('21').first().waitFor();
    await ui.clearNotifications();
    await ui.screenshot('providers-transcript');

    await button('Rewind to Here', prompt('Raise the tax')).press('Enter');
    await dialog('It changes 10 files').waitFor();
    assert.doesNotMatch(await dialog('It changes 10 files').innerText(), /tax\.js is put back/);
    await ui.answerDialog('Rewind engineer', 'Show All');
    await ui.editorText('tax.js is put back').waitFor();
    await ui.screenshot('providers-show-all');
    assert.equal(read('table-9.txt'), '9\n');
    await button('Rewind…', ui.notification('Rewind engineer')).click();
    await ui.answerDialog('Rewind engineer', 'Rewind Anyway');
    await ui.notification('Rewound engineer').waitFor();
    assert.deepEqual([read('tax.js'), read('table-9.txt')], ['const rate = 19;\n', null]);

    await box.json(['spawn', 'guest', 'hello', '--provider', 'goose']);
    await ui.need('guest, .*goose is not signed in').waitFor();
    await openTranscript('guest');
    await panel.getByText('Sign in with its own program').waitFor();
    await ui.clearNotifications();
    await ui.screenshot('providers-sign-in');
    writeFileSync(key, '');
    await button('Yes, I have signed in').click();
    await ui.row('guest', 'done, goose').waitFor();
  });
});
