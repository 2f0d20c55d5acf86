import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { readControllerInfo } from '../../protocol/controller-info';
import { ask, crash, gate, say, useSandbox } from '../rig';
import { launcherFor, packageExtension, Workbench, type Launcher } from '../rig/editor';

// One sitting in one window: each test goes on from the one before.
describe('the installed extension, with real agents', function () {
  this.timeout(240_000);
  this.bail(true);
  let editor: Launcher;
  let ui: Workbench;
  after(() => editor?.close());
  const box = useSandbox();

  before(async () => {
    editor = await launcherFor(box);
    await editor.install(await packageExtension(box));
    ui = new Workbench(await editor.open(box.repo));
  });

  afterEach(async function () {
    if (this.currentTest?.state === 'failed') await ui.screenshot('failure');
  });

  async function message(name: string, text: string) {
    await ui.clickInline(ui.row(name), 'Send Message');
    await ui.enter(`What should ${name} know`, text);
  }

  it('is read-only until the workspace is trusted', async () => {
    await ui.activityIcon.click();
    await ui.sidebar.getByText('In Restricted Mode').waitFor();
    await ui.sidebar.getByRole('button', { name: 'Manage Workspace Trust' }).click();
    await ui.page
      .getByRole('button', { name: /^Trust\b/ })
      .first()
      .click();
    await ui.sidebar.getByText('Start a Claude Code or Codex agent').waitFor();
    await ui.run('View: Close All Editors');
    await ui.screenshot('welcome');
  });

  it('spawns from the palette, and shows the agent turn from working to done', async () => {
    const reply = gate(say('Refresh tokens now survive a restart. I added a migration and two tests.'));
    box.model.on('Store refresh tokens', reply);
    await ui.run('Genie: New Agent');
    await ui.answerDialog('Let Genie trust sample?', 'Trust');
    await ui.input('Select a role').waitFor();
    await ui.screenshot('new-agent');
    await ui.pick('engineer');
    await ui.pick('Default', 'Select the program');
    await ui.enter('What should engineer do?', 'Store refresh tokens in the database');
    await reply.reached();
    await ui.row('engineer', 'working, Claude Code').waitFor();
    await ui.status('1 working').waitFor();
    reply.release();
    await ui.row('engineer', 'done').waitFor();
    await ui.status('1 done').waitFor();
  });

  it("shows the controller's error for a bad name, and keeps what was typed", async () => {
    await ui.run('Genie: New Team');
    await ui.enter('A name, such as', 'auth fix');
    await ui.pick('Codex', 'Select the program');
    await ui.notification('is not a valid team name').waitFor();
    await ui.run('Notifications: Clear All Notifications');
    await ui.run('Genie: New Team');
    assert.equal(await ui.input('A name, such as').inputValue(), 'auth fix');
  });

  it('creates a team with a Codex lead, and delivers a message to it', async () => {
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
    await ui.clickInline(ui.row('auth-fix'), 'New Agent');
    await ui.input('Select a role').fill('dev-server');
    await ui.pick('Agent without a role');
    await ui.pick('Shell', 'Select the program');
    await ui.row('dev-server', 'team auth-fix, idle').waitFor();
    await ui.typeLine(ui.terminal(/[$#%]\s/), 'git branch --show-current');
    await ui.terminal('team/auth-fix').waitFor();
    await ui.tab('dev-server').getByRole('button', { name: 'Close' }).click();
    await ui.tab('dev-server').waitFor({ state: 'detached' });
  });

  it('leads to the agent that needs you, whose terminal takes the answer', async () => {
    const planning = gate();
    box.model.on('Split it into groups', planning);
    box.model.on(
      'Expire old tokens',
      ask('How long should a token live?', ['One hour', 'One day']),
      say('Done.'),
    );
    await message('team-lead', 'Split it into groups');
    await message('engineer', 'Expire old tokens too');
    await ui.row('engineer', 'has a question').waitFor();
    await ui.activityIcon.locator('.badge-content', { hasText: '1' }).waitFor();
    await ui.status('1 working · 1 needs you').click();
    await ui.tab('engineer · has a question').waitFor();
    await ui.terminal('One hour').waitFor();
    await ui.status('Delivered to').waitFor({ state: 'hidden' });
    await ui.run('Genie: Focus on Teams View');
    await ui.page.keyboard.press('Escape');
    await ui.terminal('One hour').click();
    await ui.screenshot('needs-you');
    await ui.row('engineer').hover();
    await ui.page.locator('.monaco-hover', { hasText: 'How long should a token live?' }).waitFor();
    await ui.screenshot('tooltip');

    await ui.terminal('One hour').click();
    await ui.page.keyboard.press('Enter');
    planning.release();
    await ui.tab('engineer · done').waitFor();
    await ui.status('2 done').waitFor();
    await ui.activityIcon.locator('.badge-content').waitFor({ state: 'hidden' });
    await ui.screenshot('done');
  });

  it('says what mail to a stopped agent waits for, and re-attaches the terminal on resume', async () => {
    await ui.clickInline(ui.row('engineer'), 'Stop Agent');
    await ui.row('engineer', 'stopped').waitFor();
    await ui.terminal('Press Enter to resume it').waitFor();
    await message('engineer', 'Welcome back');
    const receipt = ui.notification(/Queued for engineer\. Waiting for/);
    await receipt.waitFor();
    await ui.screenshot('stopped');
    await receipt.getByRole('button', { name: 'Resume' }).click();
    await ui.status('Delivered to engineer').waitFor();
    const { userTexts } = await box.model.waitForRequest('Welcome back');
    assert.match(userTexts.join('\n'), /Store refresh tokens/);
    await ui.tab('engineer · done').waitFor();
    await ui.typeLine(ui.terminal('Welcome back'), 'typed through node-pty');
    await box.model.waitForRequest('typed through node-pty');
  });

  it('has genie on PATH in an ordinary terminal', async () => {
    await ui.run('View: Toggle Terminal');
    await ui.typeLine(ui.terminal(/[$#%]\s/, 'panel'), 'genie ls');
    await ui.terminal(/engineer\s+running/, 'panel').waitFor();
    await ui.typeLine(ui.terminal(/[$#%]\s/, 'panel'), 'exit');
  });

  it('says that the controller went away, and comes back by itself', async () => {
    const reconnecting = ui.status('Genie reconnecting').waitFor();
    await crash(readControllerInfo(box.paths)!.pid);
    await reconnecting;
    await ui.status('2 done').waitFor();
    await ui.sidebar.getByText('Reconnecting').waitFor({ state: 'hidden' });
    await ui.clickInline(ui.row('team-lead'), 'Stop Agent');
    await ui.row('team-lead', 'stopped').waitFor();
    await ui.run('Genie: Resume All Agents');
    await ui.row('team-lead', '(idle|done)').waitFor();
    assert.equal(await ui.notification(/./).count(), 0);
  });

  it('offers to start a controller that the user stopped', async () => {
    await box.json(['controller', 'stop']);
    await ui.sidebar.getByText('The controller was stopped').waitFor();
    await ui.screenshot('controller-stopped');
    await ui.sidebar.getByRole('button', { name: 'Start Controller' }).click();
    await ui.row('engineer', 'done').waitFor();
  });

  it('brings the terminal back after a reload', async () => {
    await ui.reload();
    await ui.tab('engineer · done').waitFor();
    await ui.terminal('typed through node-pty').waitFor();
    assert.equal(await ui.tab('engineer').count(), 1);
  });

  it('uses a plain terminal without node-pty', async () => {
    const installed = readdirSync(editor.extensionsDir).find((name) => name.startsWith('genie-teams'))!;
    rmSync(path.join(editor.extensionsDir, installed, 'dist/node-pty'), { recursive: true });
    await ui.reload();
    await ui.typeLine(ui.terminal('typed through node-pty'), 'typed in a plain terminal');
    await box.model.waitForRequest('typed in a plain terminal');
    assert.deepEqual(await ui.tab('engineer').locator('.label-name').allInnerTexts(), ['engineer']);
  });

  it('kills an agent after asking, which takes its row and its terminal', async () => {
    await ui.clickInMenu(ui.row('engineer'), 'Kill Agent');
    await ui.answerDialog('Kill engineer?', 'Kill');
    await ui.row('engineer').waitFor({ state: 'detached' });
    await ui.tab('engineer').waitFor({ state: 'detached' });
    assert.equal((await box.agent('engineer')).status, 'killed');
    assert.equal(await ui.notification(/./).count(), 0);
  });
});
