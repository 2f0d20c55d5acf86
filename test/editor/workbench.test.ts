import assert from 'node:assert/strict';
import { existsSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { readControllerInfo } from '../../protocol/controller-info';
import {
  asAgent,
  ask,
  connect,
  crash,
  gate,
  pendingApproval,
  pressUntil,
  say,
  shell,
  tell,
  withUsage,
} from '../rig';
import type { Launcher, Workbench } from '../rig/editor';
import { seriousViolations } from '../rig/editor/accessibility';
import { useSitting } from '../rig/editor/sitting';
import { doneAgent, doneLead, toldToModel } from '../rig/editor/staging';
import { watchFor } from '../rig/editor/watch';

describe('the installed extension, at a first visit', function () {
  this.timeout(600_000);
  let ui: Workbench;
  useSitting((opened) => (ui = opened), { restricted: true });

  it('is read-only until the workspace is trusted', async () => {
    await ui.trustWorkspace();
    await ui.screenshot('welcome');
  });
});

describe('the installed extension, with real agents', function () {
  this.timeout(600_000);
  let editor: Launcher;
  let ui: Workbench;
  const box = useSitting((...opened) => ([ui, editor] = opened));

  async function message(name: string, text: string) {
    await ui.clickInline(ui.row(name), 'Send Message');
    await ui.enter(`What should ${name} know`, text);
  }

  /** Waits for these agents' first turns, and clears the news of them. */
  async function seen(...starting: Promise<unknown>[]) {
    await Promise.all(starting);
    await ui.status(new RegExp(`^\\s*${starting.length} needs? you`)).waitFor();
    await ui.run('Genie: Mark All as Seen');
    await ui.status(`${starting.length} done`).waitFor();
    await ui.clearNotifications();
  }

  /** A new agent whose terminal is in front, and shows its first prompt. */
  async function inTerminal(name: string, prompt: string) {
    await seen(doneAgent(box, name, prompt));
    await box.json(['sessions', 'focus', name]);
    await ui.tab(`${name} · done`).waitFor();
    await ui.terminal(prompt).waitFor();
  }

  async function killFromRow(name: string) {
    await ui.clickInMenu(ui.row(name), 'Kill Agent');
    await ui.answerDialog(`Kill ${name}?`, 'Kill');
    await ui.row(name).waitFor({ state: 'detached' });
    await ui.tab(name).waitFor({ state: 'detached' });
    assert.equal((await box.agent(name)).status, 'killed');
    assert.equal(await ui.notification(/./).count(), 0);
  }

  it('spawns from the palette, and shows the agent turn from working to done', async () => {
    const reply = gate(say('Refresh tokens now survive a restart. I added a migration and two tests.'));
    box.model.on('Store refresh tokens', reply);
    await ui.run('Genie: New Agent');
    await ui.answerDialog('Let Genie trust sample?', 'Trust');
    await ui.input('Select a role').waitFor();
    await ui.screenshot('new-agent');
    await ui.pick('engineer');
    await ui.pick('Default', 'Select the program');
    await ui.pick('This folder', 'Select where it works');
    await ui.enter('What should engineer do?', 'Store refresh tokens in the database');
    await reply.reached();
    await ui.row('engineer', 'working, Claude Code').waitFor();
    await ui.status('1 working').waitFor();
    reply.release();
    await ui.row('engineer', 'done').waitFor();
    await ui.need('engineer, finished').waitFor();
    await ui.status('1 needs you').waitFor();
    await ui.notification('engineer finished.').waitFor();
    await ui.clickInline(ui.need('engineer'), 'Mark as Seen');
    await ui.view('Needs You').getByText('Nothing needs you').waitFor();
    await ui.status('1 done').waitFor();
  });

  it('refuses a bad team name as it is typed, then creates the team with a Codex lead that takes a message', async () => {
    await box.json(['trust']);
    await ui.run('Genie: New Team');
    await ui.enter('A name, such as', 'auth fix');
    await ui.page.locator('.quick-input-message', { hasText: 'is not a valid team name' }).waitFor();
    assert.equal(await ui.input('A name, such as').inputValue(), 'auth fix');

    await ui.enter('A name, such as', 'auth-fix');
    await ui.pick('Codex', 'Select the program');
    await ui.row('auth-fix', 'active, team/auth-fix').waitFor();
    await ui.row('team-lead', 'team auth-fix, (idle|done), Codex').waitFor();
    await message('team-lead', 'Plan the login work');
    await ui.status('Delivered to team-lead').waitFor();
    assert.equal((await box.model.waitForRequest('Plan the login work')).provider, 'codex');
    await ui.row('team-lead', 'done').waitFor();
  });

  it("adds a shell under any name from the team's row, and opens its terminal", async () => {
    await box.json(['team', 'create', 'servers', '--no-spawn', '--trust']);
    await ui.clickInMenu(ui.row('servers'), 'New Agent');
    await ui.input('Select a role').fill('dev-server');
    await ui.pick('Agent without a role');
    await ui.pick('Shell', 'Select the program');
    await ui.row('dev-server', 'team servers, idle').waitFor();
    await ui.typeLine(ui.terminal(/[$#%]\s/), 'git branch --show-current');
    await ui.terminal('team/servers').waitFor();
    await ui.tab('dev-server').getByRole('button', { name: 'Close' }).click();
    await ui.tab('dev-server').waitFor({ state: 'detached' });
  });

  it('leads to the agent that needs you, whose terminal takes the answer', async () => {
    await seen(doneAgent(box, 'expirer'), doneLead(box, 'planners'));
    const planning = gate();
    box.model.on('Split it into groups', planning);
    box.model.on(
      'Expire old tokens',
      ask('How long should a token live?', ['One hour', 'One day']),
      say('Done.'),
    );
    await message('team-lead', 'Split it into groups');
    await message('expirer', 'Expire old tokens too');
    await ui.row('expirer', 'has a question').waitFor();
    await ui.activityIcon.locator('.badge-content', { hasText: '1' }).waitFor();
    await ui.status('1 working · 1 needs you').click();
    await (await ui.panel(/^expirer$/)).getByRole('button', { name: 'Answer in its terminal' }).click();
    await ui.tab('expirer · has a question').waitFor();
    await ui.terminal('One hour').waitFor();
    await ui.status('Delivered to').waitFor({ state: 'hidden' });
    await ui.run('Genie: Focus on Teams View');
    await ui.page.keyboard.press('Escape');
    await ui.terminal('One hour').click();
    await ui.screenshot('needs-you');
    await ui.openTooltip(ui.row('expirer'), 'How long should a token live?');
    await ui.screenshot('tooltip');

    await ui.terminal('One hour').click();
    await ui.page.keyboard.press('Enter');
    planning.release();
    await ui.tab('expirer · done').waitFor();
    // The turn that ended in front of the user has been seen.
    await ui.need('planners/team-lead, finished').waitFor();
    await ui.need('expirer').waitFor({ state: 'detached' });
    await ui.clickInline(ui.need('planners/team-lead'), 'Mark as Seen');
    await ui.status('2 done').waitFor();
    await ui.activityIcon.locator('.badge-content').waitFor({ state: 'hidden' });
    await ui.screenshot('done');
  });

  async function request(name: string, command: string) {
    const prompt = `Make the file ${command.split(/\s/)[1]}`;
    box.model.on(prompt, shell(command, { escalate: true }));
    await tell(box, name, prompt);
    return pendingApproval(box, name);
  }
  const exists = (name: string) => existsSync(path.join(box.repo, name));

  it('shows each request once, allows one from its row, and denies one with a reason', async () => {
    await seen(doneAgent(box, 'maker'), doneLead(box, 'askers'));
    const makerAsks = 'maker, needs approval';
    const leadAsks = 'askers/team-lead, needs approval';
    await request('maker', 'touch allowed');
    await ui
      .notification('maker needs approval: touch allowed')
      .getByRole('button', { name: 'Allow' })
      .waitFor();
    await request('team-lead', 'touch denied\necho $(date) \u202e');
    await ui.notification('touch denied').getByRole('button', { name: 'Show Whole Input' }).click();
    await (await ui.panel('Approvals')).locator('.command', { hasText: 'echo $(date) \\u202e' }).waitFor();
    await ui.status('2 need you').waitFor();
    assert.equal(await ui.need('').count(), 2);
    await ui.need(makerAsks).hover();
    await ui.screenshot('approvals');
    // Requests that it shows get no notification.
    await ui.run('View: Close All Editors');

    await ui.clickInMenu(ui.need(makerAsks), 'Always Allow');
    await ui.page.locator('.monaco-dialog-box', { hasText: 'Bash(touch allowed)' }).waitFor();
    await ui.screenshot('always-allow');
    await ui.answerDialog('Always allow this?', 'Cancel');
    await ui.allowInline(ui.need(`${makerAsks}, touch allowed`));
    await ui.need('maker, finished').waitFor();
    assert.ok(exists('allowed'));
    await ui.clickInMenu(ui.need(leadAsks), 'Deny with Reason');
    await ui.enter('why, or what to do instead', 'Use make instead');
    assert.equal((await toldToModel(box, 'Use make instead')).provider, 'codex');
    await ui.need('askers/team-lead, finished').waitFor();
    assert.ok(!existsSync(path.join((await box.agent('team-lead')).cwd, 'denied')));
  });

  it('clears a request that is answered in the CLI or the pane, and tells a late click what happened', async () => {
    await seen(doneAgent(box, 'presser'), doneLead(box, 'racers'));
    const { id } = await request('team-lead', 'touch from-cli');
    const late = ui.notification('touch from-cli').getByRole('button', { name: 'Allow' });
    // A toast goes away after some seconds, unless the mouse is over it.
    await late.hover();
    await box.json(['approval', 'resolve', id, '--decision', 'deny']);
    await ui.need('racers/team-lead, needs approval').waitFor({ state: 'detached' });
    await late.click();
    await ui.notification(/Your Allow was not used.*already denied with the CLI/).waitFor();

    await request('presser', 'touch from-pane');
    await ui.need('presser, needs approval').waitFor();
    await pressUntil(box, await box.agent('presser'), '1', () => exists('from-pane'));
    await ui.need('presser, needs approval').waitFor({ state: 'detached' });
  });

  it('answers questions with an option, and in words', async () => {
    await doneAgent(box, 'curious');
    box.model.on(
      'Ask me',
      ask('Which store?', ['Postgres', 'SQLite']),
      ask('Which extras?', ['Lint', 'Docs', 'Tests'], { multiSelect: true }),
      ask(`Which port? ${'It has to be free on every machine of the team. '.repeat(4).trim()}`, [
        '80',
        '443',
      ]),
    );
    await tell(box, 'curious', 'Ask me');
    await ui.clickInline(ui.need('curious, has a question, Which store'), 'Answer');
    await ui.pick('SQLite', 'Select an answer');
    await toldToModel(box, '"SQLite"');
    await ui.clickInline(ui.need('curious, has a question, Which extras'), 'Answer');
    await ui.pick('Lint', 'Select all that apply');
    await ui.pick('Tests');
    await ui.page.keyboard.press('Enter');
    await toldToModel(box, 'Lint, Tests');
    await ui.clickInline(ui.need('curious, has a question, Which port'), 'Answer');
    await ui.editorText(/Which\sport/).waitFor();
    await ui.input('Select an answer').waitFor();
    await ui.screenshot('answer');
    // The long question has opened behind the quick pick, which keeps the keys.
    await ui.page.keyboard.type('Type an');
    assert.equal(await ui.input('Select an answer').inputValue(), 'Type an');
    await ui.page.keyboard.press('Enter');
    await ui.enter('Your answer to curious', 'Use 8080');
    await toldToModel(box, 'Use 8080');
    await ui.need('curious, finished').waitFor();
  });

  it('shows a cut request whole instead of allowing it, and denies it from the palette', async () => {
    const client = await connect(box);
    const { approval } = await client.request('approvals/request', {
      tool: 'Deploy',
      input: `production${' '.repeat(9000)}and everywhere else`,
      agent: 'script',
    });
    await ui.need('script, needs approval, Deploy: production').waitFor();
    await ui.run('Genie: Allow');
    await ui.pick('Deploy: production …');
    await (await ui.panel('Approvals')).getByText('and everywhere else').waitFor();
    await ui.run('View: Close All Editors');
    await ui.run('Genie: Deny');
    await ui.pick('Deploy: production');
    const { decision, decided_by } = await client.request('approvals/wait', { id: approval.id });
    client.close();
    assert.deepEqual([decision, decided_by], ['deny', 'editor']);
  });

  it('shows mail to the user until it is replied to', async () => {
    const lead = await doneLead(box, 'writers');
    const text = 'The schema is ready. See [this](command:workbench.action.quit)';
    await asAgent(box, lead, ['send', text, '--to', 'user']);
    const mail = ui.need('writers/team-lead, wrote to you, The schema is ready');
    await mail.click();
    await ui.editorText(/The\sschema\sis\sready/).waitFor();
    await ui.screenshot('mail');
    await ui.clickInline(mail, 'Reply');
    await ui.enter('What should team-lead know', 'Thanks, go on');
    await box.model.waitForRequest('Thanks, go on');
    await mail.waitFor({ state: 'detached' });
    assert.deepEqual(await box.json(['inbox']), []);
  });

  it('opens the terminal that the CLI asks for, which counts as seeing its turn', async () => {
    await Promise.all([doneAgent(box, 'focused'), doneLead(box, 'unseen')]);
    await ui.status('2 need you').waitFor();
    await box.json(['sessions', 'focus', 'focused']);
    await ui.tab('focused · done').waitFor();
    await ui.status('1 needs you').waitFor();
    await ui.run('Genie: Mark All as Seen');
    await ui.status('2 done').waitFor();
  });

  it('says what mail to a stopped agent waits for, and re-attaches the terminal on resume', async () => {
    await inTerminal('sleeper', 'Store refresh tokens');
    await ui.clickInline(ui.row('sleeper'), 'Stop Agent');
    await ui.row('sleeper', 'stopped').waitFor();
    await ui.terminal('Press Enter to resume it').waitFor();
    await message('sleeper', 'Welcome back');
    const receipt = ui.notification(/Queued for sleeper\. Waiting for/);
    await receipt.hover();
    await ui.screenshot('stopped');
    await receipt.getByRole('button', { name: 'Resume' }).click();
    await ui.status('Delivered to sleeper').waitFor();
    const { userTexts } = await box.model.waitForRequest('Welcome back');
    assert.match(userTexts.join('\n'), /Store refresh tokens/);
    await ui.tab('sleeper · done').waitFor();
    await ui.typeLine(ui.terminal('Welcome back'), 'typed through node-pty');
    await box.model.waitForRequest('typed through node-pty');
  });

  it('opens its own walkthrough', async () => {
    await ui.run('Genie: Get Started');
    await ui.page.locator('.gettingStartedSlideDetails').getByText('Check your tools').waitFor();
    await ui.screenshot('walkthrough');
  });

  it('has genie on PATH in an ordinary terminal', async () => {
    await box.json(['spawn', 'listed', '--provider', 'shell']);
    await ui.run('View: Toggle Terminal');
    await ui.typeLine(ui.terminal(/[$#%]\s/, 'panel'), 'genie ls');
    await ui.terminal(/listed\s+running/, 'panel').waitFor();
    await ui.typeLine(ui.terminal(/[$#%]\s/, 'panel'), 'exit');
    // The closing panel moves the focus, which would shut a palette opened meanwhile.
    await ui.page.locator('.part.panel').waitFor({ state: 'hidden' });
  });

  it('asks the council, shows its progress and opens the report', async () => {
    await box.json(['trust']);
    const synthesis = gate(say('### Recommendation\nKeep them in Postgres.'));
    box.model.on("Write the council's synthesis", synthesis);
    await ui.run('Genie: Ask the Council');
    await ui.enter('A question', 'Should sessions move to Redis?');
    await ui.input('Select the members').waitFor();
    await ui.screenshot('council-members');
    await ui.page.getByRole('checkbox', { name: 'Toggle all checkboxes' }).click();
    await ui.pick('operator');
    await ui.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await ui.pick('Default', 'Select the program');
    await ui.notification('Council: Writing the synthesis').waitFor();
    await ui.screenshot('council-progress');
    synthesis.release();
    await ui.page.locator('.view-line', { hasText: /Keep\sthem\sin\sPostgres/ }).waitFor();
    await ui.notification(/Council/).waitFor({ state: 'detached' });
    await ui.screenshot('council-report');
  });

  it('says that the controller went away, and comes back by itself', async () => {
    await seen(doneAgent(box, 'steady'), doneLead(box, 'survivors'));
    const reconnecting = await watchFor(ui.page.locator('.part.statusbar'), 'Genie reconnecting');
    await crash(readControllerInfo(box.paths)!.pid);
    await reconnecting();
    await ui.status('2 done').waitFor();
    await ui.sidebar.getByText('Reconnecting').waitFor({ state: 'hidden' });
    await ui.clickInline(ui.row('team-lead'), 'Stop Agent');
    await ui.row('team-lead', 'stopped').waitFor();
    await ui.run('Genie: Resume All Agents');
    await ui.row('team-lead', '(idle|done)').waitFor();
    assert.equal(await ui.notification(/./).count(), 0);
  });

  it('offers to start a controller that the user stopped', async () => {
    await doneAgent(box, 'patient');
    await ui.row('patient', 'done').waitFor();
    await box.json(['controller', 'stop']);
    await ui.sidebar.getByText('The controller was stopped').waitFor();
    await ui.screenshot('controller-stopped');
    await ui.sidebar.getByRole('button', { name: 'Start Controller' }).click();
    await ui.row('patient', 'done').waitFor();
  });

  it('brings the terminal back after a reload', async () => {
    await inTerminal('reloaded', 'Said before the reload');
    await ui.reload();
    await ui.tab('reloaded · done').waitFor();
    await ui.terminal('Said before the reload').waitFor();
    assert.equal(await ui.tab('reloaded').count(), 1);
  });

  it('uses a plain terminal without node-pty', async () => {
    await inTerminal('plain', 'Said through node-pty');
    const installed = readdirSync(editor.extensionsDir).find((name) => name.startsWith('genie-teams'))!;
    const nodePty = path.join(editor.extensionsDir, installed, 'dist/node-pty');
    renameSync(nodePty, `${nodePty}-away`);
    try {
      await ui.reload();
      await ui.typeLine(ui.terminal('Said through node-pty'), 'typed in a plain terminal');
      await box.model.waitForRequest('typed in a plain terminal');
      assert.deepEqual(await ui.tab('plain').locator('.label-name').allInnerTexts(), ['plain']);
      await killFromRow('plain');
    } finally {
      renameSync(`${nodePty}-away`, nodePty);
    }
    // The extension looks for node-pty only once.
    await ui.reload();
  });

  it('kills an agent after asking, which takes its row and its terminal', async () => {
    await inTerminal('doomed', 'Say your last words');
    await killFromRow('doomed');
  });

  it("raises the team's budget from the row of an agent that it holds up", async () => {
    await doneLead(box, 'spenders');
    const usage = { inputTokens: 9000, outputTokens: 1000, cacheReadTokens: 0, cacheWriteTokens: 0 };
    box.model.on('Spend it all', withUsage(shell('echo spent'), usage));
    const { spent } = await box.json(['budget', '--team', 'spenders']);
    await box.json(['budget', '--team', 'spenders', '--tokens', String(spent.tokens + 5000)]);
    await tell(box, 'team-lead', 'Spend it all');
    const held = ui.need('spenders/team-lead, reached its budget');
    await ui.clickInline(held, 'Set Budget');
    await ui.page.locator('.quick-input-title', { hasText: 'Set Budget: spenders' }).waitFor();
    await ui.screenshot('budget');
    await ui.enter('Such as $5', '5m tokens');
    await held.waitFor({ state: 'detached' });
    await box.model.waitForRequest('The budget has been raised');
    assert.equal((await box.json(['budget', '--team', 'spenders'])).limits.tokens, 5_000_000);
    await ui.row('team-lead', 'done').waitFor();
  });

  it('runs a team from its row, and shows how to get its work back after a forced disband', async () => {
    await box.json(['trust']);
    await ui.run('Genie: New Agent');
    await ui.pick('engineer', 'Select a role');
    await ui.pick('Codex', 'Select the program');
    await ui.input('Select where it works').press('Enter');
    await ui.enter('What should engineer do?', 'Work apart');
    const team = ui.row('engineer', 'team/engineer');
    // The tree is redrawn while the agent starts, and a click on a row that is being replaced is lost.
    await ui.row('engineer', 'team engineer, done').waitFor();
    await ui.clickInline(team, 'Hire');
    await ui.pick('reviewer', 'Select a role');
    await ui.pick('Model', 'Select the program');
    await ui.enter('from its role and your settings', 'gpt-hired');
    await ui.pick('Codex', 'Select the program');
    await ui.enter('What should reviewer do?', 'Look it over');
    await ui.row('reviewer', 'team engineer, done').waitFor();
    assert.equal((await box.model.waitForRequest('Look it over')).model, 'gpt-hired');
    await ui.clickInline(team, 'Show Chat');
    await ui.editorText(/No\schat\syet/).waitFor();
    await ui.clickInline(team, 'Message Team');
    await ui.enter('What should team engineer know', 'Wrap it up');
    await ui.editorText(/Wrap\sit\sup/).waitFor();
    await ui.status('Delivered to team').waitFor();
    await ui.clearNotifications();
    await ui.clickInMenu(team, 'Open Team');
    const board = await ui.panel('Team engineer');
    await board.getByRole('textbox', { name: 'Message the team' }).fill('And **test** it');
    await board.getByRole('button', { name: 'Send' }).click();
    await board.getByRole('log').getByText('And **test** it').waitFor();
    await board.getByRole('region', { name: 'Timeline' }).getByRole('button', { name: 'reviewer' }).waitFor();
    assert.deepEqual(await seriousViolations(board), []);
    await box.model.waitForRequest(
      ({ system, latest }) => system.includes('"engineer"') && latest.includes('And **test** it'),
    );

    await ui.clickInMenu(ui.row('reviewer'), 'Fire');
    await ui.answerDialog('Fire reviewer from engineer?', 'Fire');
    await ui.row('reviewer').waitFor({ state: 'detached' });
    const { cwd } = await box.waitForAgent('engineer', { activity: 'done' });
    await ui.clickInMenu(team, 'Mark Team Done');
    // The row changes before the work is committed, which would take the next file along.
    await ui.status('Team engineer is done').waitFor();
    await ui.row('engineer', 'done, team/engineer').waitFor();

    writeFileSync(path.join(cwd, 'notes.txt'), 'Not committed');
    await ui.clickInMenu(team, 'Disband Team');
    await ui.answerDialog('Disband engineer?', 'Disband');
    await ui.page.locator('.monaco-dialog-box', { hasText: 'notes.txt' }).waitFor();
    await ui.screenshot('disband');
    await ui.answerDialog('Disband engineer anyway?', 'Save Work and Disband');
    await ui.notification(/Disbanded engineer.*notes\.txt/).waitFor();
    await team.waitFor({ state: 'detached' });
    await ui.tab('Team engineer').click();
    await board.getByText('This team is gone').waitFor();
  });
});
