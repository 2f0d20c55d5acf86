import assert from 'node:assert/strict';
import type { FrameLocator, Locator } from 'playwright-core';
import { ask, say, shell, tell, told, verb, waitFor, waitForStatus, writeWish } from '../rig';
import type { Workbench } from '../rig/editor';
import { seriousViolations } from '../rig/editor/accessibility';
import { useSitting } from '../rig/editor/sitting';
import { doneAgent, toldToModel } from '../rig/editor/staging';
import { appendSteps } from '../rig/long-log';

const WRITTEN = '# Fix __init__ in a*b*c\n\n    indented `code`\n1) <b>[x](y)</b> &amp; \\n';
const THEMES = { light: 'Light Modern', 'high-contrast': 'Dark High Contrast', dark: 'Dark Modern' };

describe('keys and text in the installed extension', function () {
  this.timeout(600_000);
  let ui: Workbench;
  const box = useSitting((opened) => (ui = opened));

  const press = (key: string) => ui.page.keyboard.press(key);
  const type = (text: string) => ui.page.keyboard.type(text);
  const remark = (text: string | RegExp) => ui.page.locator('.quick-input-message', { hasText: text });
  const listed = (text: string | RegExp) =>
    ui.page.locator('.quick-input-list .monaco-list-row', { hasText: text });
  const highlighted = (text: string | RegExp) => listed(text).and(ui.page.locator('.focused'));

  const waitForKeyboard = (place: Locator) =>
    waitFor(`${place} to have the keyboard`, () =>
      place.evaluate((element) => document.hasFocus() && element.contains(document.activeElement)),
    );

  /** Types into a box that must have taken the keyboard by itself, over what it holds. */
  async function answer(placeholder: string, text: string) {
    const field = await ui.textBox(placeholder);
    await waitForKeyboard(field);
    if (await field.inputValue()) await press('Control+A');
    await ui.page.keyboard.insertText(text);
  }

  async function choose(placeholder: string, label: string) {
    await answer(placeholder, label);
    await highlighted(label).waitFor();
    await press('Enter');
  }

  async function tabTo(target: Locator, key = 'Tab') {
    await waitFor(`${key} to reach ${target}`, async () => {
      await press(key);
      return target.evaluate((element) => element === document.activeElement);
    });
  }

  /** Try Again, from the notification of this failure. */
  async function tryAgain(failure: string) {
    await ui.notification(failure).getByRole('button', { name: 'Try Again' }).waitFor();
    await ui.run('Notifications: Accept Notification Primary Action');
  }

  async function openTranscript(name: string): Promise<[FrameLocator, Locator]> {
    await ui.run('Genie: Open Transcript');
    await choose('Select an agent', name);
    const panel = await ui.panel(new RegExp(`^${name}$`));
    const messageBox = panel.getByRole('textbox', { name: `Message ${name}` });
    await waitForKeyboard(messageBox);
    return [panel, messageBox];
  }

  it('checks the name of a new agent, keeps every choice after a failure, and shows its prompt as written', async () => {
    await box.json(['trust']);
    box.model.on('__init__', say('I changed **both** places in `README.md`.'));
    await ui.run('Genie: New Agent');
    await answer('Select a role', 'my helper');
    await listed('is not a valid agent name').waitFor();
    await press('Enter');
    await ui.screenshot('input-agent-name');
    await choose('Select a role', 'scribe');
    await choose('Select the program', 'Model');
    await answer('from its role', 'claude-haiku-4-5');
    await press('Enter');
    await choose('Select the program', 'Claude Code');
    await choose('Select where it works', 'another branch');
    await answer('The branch to start from', 'later');
    await press('Enter');
    await answer('What should scribe do?', WRITTEN);
    await press('Shift+Enter');
    await type('Thanks');
    await ui.screenshot('input-prompt');
    assert.deepEqual(await seriousViolations(await ui.panel('New Agent')), []);
    await press('Enter');

    await ui.notification('later').waitFor();
    box.git(['branch', 'later']);
    await tryAgain('later');
    for (const kept of ['scribe', /^Claude Code/, 'another branch']) {
      await highlighted(kept).waitFor();
      await press('Enter');
    }
    for (const [placeholder, kept] of [
      ['The branch to start from', 'later'],
      ['What should scribe do?', `${WRITTEN}\nThanks`],
    ] as const) {
      const field = await ui.textBox(placeholder);
      await waitForKeyboard(field);
      assert.equal(await field.inputValue(), kept);
      await press('Enter');
    }
    const { latest, model } = await box.model.waitForRequest('__init__');
    assert.ok(latest.includes(`${WRITTEN}\nThanks`), latest);
    assert.match(model, /haiku/);

    const [panel] = await openTranscript('scribe');
    await panel.locator('strong', { hasText: 'both' }).waitFor();
    assert.equal(await panel.locator('.as-written').first().innerText(), `${WRITTEN}\nThanks`);
    for (const [name, theme] of Object.entries(THEMES)) {
      await ui.run('Preferences: Color Theme');
      await ui.input('Select Color Theme').fill(theme);
      await ui.pick(theme);
      await panel.locator(`body.vscode-${name}`).waitFor();
      await ui.screenshot(`input-transcript-${name}`);
    }
  });

  it('sends each Enter in order while the controller is slow, and gives back what cannot be sent', async () => {
    await doneAgent(box, 'reader');
    const [panel, messageBox] = await openTranscript('reader');
    const { pid } = await box.json(['controller', 'status']);
    process.kill(pid, 'SIGSTOP');
    try {
      await type('first\nsecond\nthird\nfour');
      await panel.getByText('Sending 3 messages').waitFor();
    } finally {
      process.kill(pid, 'SIGCONT');
    }
    await panel.locator('.row.user', { hasText: 'third' }).waitFor();
    const said = await panel.locator('.row.user .as-written').allInnerTexts();
    assert.deepEqual(said, ['Get ready', 'first', 'second', 'third']);

    await box.json(['controller', 'stop']);
    await panel.locator('.banner.outage').waitFor();
    await press('F1');
    await waitForKeyboard(ui.page.locator('.quick-input-box'));
    await press('Escape');
    await waitForKeyboard(messageBox);
    await type('th\n');
    await panel.getByRole('alert').getByText('Not sent.').waitFor();
    assert.equal(await messageBox.inputValue(), 'fourth');
    await box.json(['controller', 'start']);
    await panel.locator('.banner.outage').waitFor({ state: 'detached' });
    await press('Enter');
    await box.model.waitForRequest('fourth');
  });

  it('gives the keyboard to a terminal, however it is opened, and back to the transcript afterwards', async () => {
    await box.json(['trust']);
    await doneAgent(box, 'typist');
    for (const name of ['listed', 'clicked', 'called'])
      await box.json(['spawn', name, '--provider', 'shell']);
    const [panel, messageBox] = await openTranscript('typist');
    await type('Half a thought');
    const ways: Record<string, () => Promise<unknown>> = {
      typist: async () => {
        await tabTo(panel.getByRole('button', { name: 'Open Terminal' }), 'Shift+Tab');
        await press('Enter');
      },
      listed: async () => {
        await ui.run('Genie: Open Terminal');
        await choose('Select an agent', 'listed');
      },
      clicked: () => ui.row('clicked').click({ position: { x: 60, y: 10 } }),
      called: () => box.json(['sessions', 'focus', 'called']),
      fresh: async () => {
        await ui.run('Genie: New Agent');
        await choose('Select a role', 'fresh');
        await choose('Select the program', 'Shell');
        await choose('Select where it works', 'This folder');
      },
    };
    const again = () => ui.clickInline(ui.row('listed'), 'Open Terminal');
    for (const [index, [name, open]] of [...Object.entries(ways), ['listed', again] as const].entries()) {
      await open();
      await ui.tab(`${name} · `).and(ui.page.locator('.active')).waitFor();
      await waitForKeyboard(ui.terminal(/\S/));
      await type(`keys${index}`);
      await ui.terminal(`keys${index}`).waitFor();
      await ui.tab(/^typist$/).click();
      if (index === 0) await messageBox.click();
      await waitForKeyboard(messageBox);
    }
    assert.equal(await messageBox.inputValue(), 'Half a thought');
  });

  it('takes no keys in a hidden panel, even if nothing else takes the keyboard', async () => {
    await doneAgent(box, 'covered');
    const [, messageBox] = await openTranscript('covered');
    await type('Half a thought');
    const page = (await (await messageBox.elementHandle())!.ownerFrame())!;
    await box.json(['spawn', 'cover', '--provider', 'shell']);
    // Stands in for a tab that opens in front without the focus.
    await ui.page.evaluate('HTMLTextAreaElement.prototype.focus = () => {}');
    try {
      await box.json(['sessions', 'focus', 'cover']);
      await ui.terminal(/\S/).waitFor();
      await waitFor('the box to let go', () => page.evaluate('document.activeElement === document.body'));
      await type('echo stray\n');
    } finally {
      await ui.page.evaluate('delete HTMLTextAreaElement.prototype.focus');
    }
    await ui.tab(/^covered$/).click();
    await waitForKeyboard(messageBox);
    assert.equal(await messageBox.inputValue(), 'Half a thought');
  });

  it('keeps the lines of an answer and of a reason for denying', async () => {
    await doneAgent(box, 'asker');
    box.model.on('Ask me', ask('Which store?', ['Postgres', 'SQLite']), shell('touch store'));
    const [panel] = await openTranscript('asker');
    await tell(box, 'asker', 'Ask me');
    for (const [label, button] of [
      ['Answer in your own words', 'Answer'],
      ['Reason for denying', 'Deny'],
    ] as const) {
      await panel.getByPlaceholder(label).waitFor();
      await tabTo(panel.getByPlaceholder(label), 'Shift+Tab');
      await ui.page.keyboard.insertText(`${button}:\n- pasted`);
      await press('Shift+Enter');
      await type('- typed');
      await panel.getByRole('button', { name: button, exact: true }).click({ trial: true });
      await ui.screenshot(`input-${button.toLowerCase()}`);
      await press('Enter');
      await toldToModel(box, `${button}:\n- pasted\n- typed`);
      await panel.getByRole('textbox', { name: 'Message asker' }).focus();
    }
  });

  it('opens the very message of a search hit, found by the beginning of a word', async () => {
    const { transcript } = await doneAgent(box, 'keeper', 'Feed the zebrafish');
    await box.json(['stop', 'keeper']);
    appendSteps(transcript!, 1, 200);
    const found = async (query: string) => (await box.json(['search', query])).length > 0;
    await waitFor('the words to be found', async () => (await found('zebra')) && (await found('step 200')));
    for (const [query, hit, place] of [
      ['tak 77', 'Take step 77.', '77 of 200'],
      ['tak 150', 'Take step 150.', '150 of 200'],
      ['zebra', 'Feed the zebrafish', '1 of 1'],
    ] as const) {
      // A closing palette returns the keyboard to a panel, whose frame may take it only after the next list has opened.
      await ui.page.getByRole('tree').first().focus();
      await ui.run('Genie: Search Transcripts');
      await answer('Words that an agent', query);
      await highlighted(hit).waitFor();
      await press('Enter');
      const panel = await ui.panel(/^keeper$/);
      await panel.getByText(place).waitFor();
      await waitFor(`${hit} to be in the middle`, () =>
        panel.locator('.row.current', { hasText: hit }).evaluate((row) => {
          const { top, bottom } = row.closest('.scroller')!.getBoundingClientRect();
          return row.getBoundingClientRect().top >= top && row.getBoundingClientRect().bottom <= bottom;
        }),
      );
      await waitForKeyboard(panel.getByRole('search'));
    }
    await ui.screenshot('input-search');
    await press('Escape');
    await waitForKeyboard((await ui.panel(/^keeper$/)).getByRole('log'));
  });

  it('shows how it reads a budget, removes no limit unasked, and shows team chat as written', async () => {
    await box.json(['team', 'create', 'thrifty', '--no-spawn', '--trust']);
    await box.json(['budget', '--team', 'thrifty', '--tokens', '30000']);
    await ui.row('thrifty').waitFor();
    for (const [typed, reading, limits] of [
      ['50000', 'Sets a limit of 50,000 tokens.', { tokens: 50_000, usd: null }],
      ['$1,000', 'The limit of 50,000 tokens stays', { tokens: 50_000, usd: 1000 }],
      ['1,5 no token limit', 'Removes the limit of 50,000 tokens', { tokens: null, usd: 1.5 }],
    ] as const) {
      await ui.run('Genie: Set Budget');
      await choose('Select a team', 'thrifty');
      await answer('Such as $5', typed);
      await remark(reading).waitFor();
      if (typed === '$1,000') await ui.screenshot('input-budget');
      await press('Enter');
      await waitFor(`the limits after ${typed}`, async () => {
        assert.deepEqual((await box.json(['budget', '--team', 'thrifty'])).limits, limits);
        return true;
      });
    }

    await box.json(['spawn', 'member', '--role', 'engineer', '--team', 'thrifty']);
    await ui.run('Genie: Message Team');
    await choose('Select a team', 'thrifty');
    await answer('What should team thrifty know', WRITTEN);
    await press('Enter');
    await ui.tab('Message to').waitFor({ state: 'detached' });
    await ui.row('thrifty').click({ position: { x: 60, y: 10 } });
    const board = await ui.panel('Team thrifty');
    assert.equal(await board.locator('.chat-line .as-written').innerText(), WRITTEN);
  });

  it("checks a team's name as it is typed, and keeps the choices of New Team", async () => {
    await box.json(['team', 'create', 'taken', '--no-spawn', '--trust']);
    box.git(['branch', 'team/left']);
    await ui.run('Genie: New Team');
    for (const [name, problem] of Object.entries({
      Taken: 'The team "taken" already exists',
      left: 'The branch team/left already exists',
      'a..b': 'git refuses',
    })) {
      await answer('A name, such as', name);
      await remark(problem).waitFor();
    }
    await answer('A name, such as', 'free');
    await press('Enter');
    await choose('Select the program', 'Base Branch');
    await answer('the default', 'nowhere');
    await press('Enter');
    await choose('Select the program', 'Codex');
    await tryAgain('nowhere');
    assert.equal(await (await ui.textBox('A name, such as')).inputValue(), 'free');
    await press('Enter');
    await highlighted('Codex').waitFor();
    await listed(/Base Branch.*nowhere/).waitFor();
  });

  it('keeps the choices of Run Wish, and starts and skips the group that a button stands under', async () => {
    await box.json(['trust']);
    box.model.on(told('picky', 'engineer', 'is group'), verb('blocked', {}, { reason: 'No key' }));
    writeWish(box.repo, 'picky', [{ validation: 'test -f one' }, { validation: 'test -f two' }]);
    await ui.run('Genie: Run Wish');
    await choose('Select a wish', 'picky');
    const set = async (option: string, placeholder: string, text: string) => {
      await choose('Genie runs the commands', option);
      await answer(placeholder, text);
      await press('Enter');
    };
    await set('Budget', 'Such as $5', '1.5M tokens');
    await set('Team Name', 'picky', 'pi cky');
    await remark('is not a valid team name').waitFor();
    await press('Escape');
    await set('Base Branch', 'the default', 'soon');
    await choose('Genie runs the commands', 'Dispatch');
    await choose('Select who starts', 'by you');
    await highlighted('2 groups').waitFor();
    await press('Enter');
    await ui.notification('soon').waitFor();
    box.git(['branch', 'soon']);
    await tryAgain('soon');
    await listed(/Budget.*1,500,000 tokens/).waitFor();
    await press('Enter');
    const board = await ui.panel('Team picky');
    assert.equal((await box.json(['budget', '--team', 'picky'])).limits.tokens, 1_500_000);

    const reach = (...states: string[]) =>
      waitForStatus(box, 'picky', ({ groups }) => groups.map(({ state }) => state).join() === states.join());
    await reach('ready', 'ready');
    await ui
      .view('Wishes')
      .getByRole('treeitem', { name: /^picky, wish/ })
      .click({ position: { x: 60, y: 10 } });
    await ui.page.locator('.codelens-decoration a', { hasText: 'ready' }).nth(1).click();
    await board.getByRole('heading', { name: 'Group 2: Part 2' }).waitFor();
    await tabTo(board.getByRole('region', { name: 'Details' }).getByRole('button', { name: 'Start Group' }));
    await press('Enter');
    await reach('ready', 'blocked');
    await box.json(['work', '1', '--team', 'picky']);
    await reach('blocked', 'blocked');
    await board.getByRole('button', { name: 'start group 1 afresh' }).waitFor();
    await ui.screenshot('input-blocked-groups');
    await board.getByTitle('Skip group 2').click();
    await ui.answerDialog('Skip group 2 of picky?', 'Skip');
    await waitForStatus(box, 'picky', ({ groups }) => groups[1]!.state === 'skipped');
  });

  it('needs a member for the council, and keeps its question', async () => {
    await box.json(['trust']);
    await ui.run('Genie: Ask the Council');
    await waitForKeyboard(await ui.textBox('A question'));
    await press('Enter');
    await (await ui.panel('Ask the Council')).getByText('Type a question.').waitFor();
    await answer('A question', WRITTEN);
    await press('Enter');
    await waitForKeyboard(ui.input('Select the members'));
    await tabTo(ui.page.getByRole('checkbox', { name: 'Toggle all checkboxes' }), 'Shift+Tab');
    await press('Space');
    await ui.input('Select the members').press('Enter');
    await waitForKeyboard(ui.input('The council needs a member'));
    await press('Escape');

    await ui.run('Genie: Ask the Council');
    const question = await ui.textBox('A question');
    await waitForKeyboard(question);
    assert.equal(await question.inputValue(), WRITTEN);
    await press('Escape');
    await ui.tab('Ask the Council').waitFor({ state: 'detached' });
  });
});
