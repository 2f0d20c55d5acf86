import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { killController, say, shell, tell, type Sandbox } from '../rig';
import { launcherFor, packageExtension, Workbench, type Launcher } from '../rig/editor';
import { resetBetweenTests } from '../rig/editor/sitting';
import { createHost } from '../rig/fleet';
import { startPostgres, type Postgres } from '../rig/postgres';

// The window is on the laptop.
describe("the editor, with another host's agents", function () {
  this.timeout(600_000);
  let server: Postgres, laptop: Sandbox, box: Sandbox, editor: Launcher, ui: Workbench;

  before('start the hosts', async () => {
    server = await startPostgres();
    const url = await server.createDatabase();
    [laptop, box] = [await createHost(url, 'laptop'), await createHost(url, 'box')];
    await Promise.all([laptop.json(['hosts']), box.json(['hosts'])]);
  });
  before('install the extension', async () => {
    editor = await launcherFor(laptop);
    await editor.install(await packageExtension(laptop));
  });
  before('open the editor', async () => {
    ui = new Workbench(await editor.open(laptop.repo));
    await ui.trustWorkspace();
  });
  resetBetweenTests(() => ({ ui, hosts: [box, laptop] }));
  beforeEach(() => laptop.json(['trust']));
  after(async () => {
    await editor?.close();
    await Promise.all([laptop?.dispose(), box?.dispose()]);
    await server?.stop();
  });

  /** Spawns from the laptop. The turn's last hook would restart a controller that is killed before it. */
  async function doneOnBox(name: string) {
    box.model.on('Fix the build', say('The build is green again.'));
    await laptop.json(['spawn', name, 'Fix the build', '--role', 'engineer', '--host', 'box']);
    await box.waitForAgent(name, { activity: 'done' });
    await ui.row(name, 'box, done').waitFor();
  }

  async function teamOnBox(name: string) {
    await box.json(['team', 'create', name, '--no-spawn']);
    await ui.row(`${name}@box`).waitFor();
  }

  it('spawns on the host that is picked, and shows it on the rows', async () => {
    box.model.on('Fix the build', say('The build is green again.'));
    await teamOnBox('auth');
    await ui.run('Genie: New Agent');
    await ui.pick('engineer', 'Select a role');
    await ui.pick('Default', 'Select the program');
    await ui.input('Select a host').waitFor();
    await ui.screenshot('fleet-pick-host');
    await ui.pick('box');
    await ui.pick('Its checkout', 'Select where it works');
    await ui.enter('What should engineer do?', 'Fix the build');
    await ui.row('engineer', 'box, done').waitFor();
    await ui.need('engineer@box, finished').waitFor();
    assert.equal((await box.agent('engineer')).cwd, box.repo);
  });

  it('follows its transcript, allows its request, and says where its terminal is', async () => {
    await doneOnBox('tagger');
    await ui.row('tagger').click();
    const page = await ui.panel('tagger');
    await page.getByText('The build is green again.').waitFor();
    box.model.on('Tag it', shell('touch tagged'), say('Tagged.'));
    await tell(laptop, 'tagger', 'Tag it');
    await ui.need('tagger@box, needs approval').getByText('tagger@box').waitFor();
    await ui.screenshot('fleet-approval');
    await page.getByText('to the settings on box').waitFor();
    await ui.clickInMenu(ui.need('tagger@box, needs approval'), 'Always Allow');
    await ui.answerDialog('in the Genie settings of the host box', 'Cancel');
    await ui.allowInline(ui.need('tagger@box, needs approval'));
    await page.getByText('Tagged.').waitFor();
    await box.waitForAgent('tagger', { activity: 'done' });
    assert.ok(existsSync(path.join(box.repo, 'tagged')));

    await page.getByRole('button', { name: 'Open Terminal' }).click();
    await ui.notification('The terminal of tagger is on the host box.').waitFor();
  });

  it('shows a host as offline, and goes on when it is back', async () => {
    await Promise.all([teamOnBox('billing'), doneOnBox('sleeper')]);
    await ui.row('sleeper').click();
    const page = await ui.panel('sleeper');
    await page.getByText('The build is green again.').waitFor();
    await killController(box);
    await ui.row('sleeper', 'box \\(offline\\), done').waitFor();
    await ui.row('billing@box', 'offline').waitFor();
    await ui.screenshot('fleet-offline');
    await ui.run('Genie: Show Hosts');
    await ui.pick('offline', 'Select an offline host');
    await ui.answerDialog('Forget the host box?', 'Cancel');
    box.model.on('Still there', say('Never left.'));
    await tell(box, 'sleeper', 'Still there?');
    await page.getByText('Never left.').waitFor();
    await box.waitForAgent('sleeper', { activity: 'done' });
  });

  it('forgets an offline host, whose rows come back with its controller', async () => {
    await Promise.all([teamOnBox('search'), doneOnBox('returner')]);
    await killController(box);
    await ui.row('search@box', 'offline').waitFor();
    await ui.run('Genie: Show Hosts');
    await ui.pick('offline', 'Select an offline host');
    await ui.answerDialog('Forget the host box?', 'Forget');
    await ui.row('search@box').waitFor({ state: 'detached' });
    await ui.row('returner').waitFor({ state: 'detached' });
    await box.json(['ls']);
    await ui.row('search@box').waitFor();
    await ui.row('returner', 'box, done').waitFor();
  });
});
