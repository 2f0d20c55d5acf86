import assert from 'node:assert/strict';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { killController, useSandbox } from '../rig';
import { launcherFor, packageExtension, Workbench, type Launcher } from '../rig/editor';
import { handOver, hidePrograms, prepareMainJob, runMainJob } from './stranger';

describe('the .vsix alone, with no Node on PATH', function () {
  this.timeout(600_000);
  this.bail(true);
  let editor: Launcher;
  let ui: Workbench;
  after(() => editor?.close());
  const box = useSandbox({ emptyHome: true });

  it('is under 15 MB, and gives the extension, the controller and the CLI', async () => {
    const vsix = await packageExtension(box);
    assert.ok(statSync(vsix).size < 15_000_000);
    hidePrograms(box, /^(node|nodejs|npm|npx)$/);
    editor = await launcherFor(box);
    prepareMainJob(box);
    handOver(box);
    assert.notEqual((await box.run('sh', ['-c', 'command -v node'])).code, 0);

    await editor.install(vsix);
    const installed = readdirSync(editor.extensionsDir).find((name) => name.startsWith('genie-teams'))!;
    assert.ok(existsSync(path.join(editor.extensionsDir, installed, 'dist/THIRD-PARTY-LICENSES.txt')));
    ui = new Workbench(await editor.open(box.repo));
    await ui.trustWorkspace();
    box.cli = [path.join(box.paths.bin, 'genie')];
    await runMainJob(box);
    await ui.row('greeters').waitFor();
  });

  it('offers the last backup when the database is damaged, and restores it at a click', async () => {
    await box.json(['db', 'backup']);
    const { pid } = await box.json(['spawn', 'latecomer', '--provider', 'shell']);
    writeFileSync(path.join(box.paths.database, 'PG_VERSION'), 'damaged');
    await killController(box);
    const button = ui.sidebar.getByRole('button', { name: 'Restore Last Backup' });
    await button.click({ timeout: 180_000 });
    await ui.page.locator('.monaco-dialog-box').waitFor();
    await ui.screenshot('restore');
    await ui.answerDialog('Go back to the backup', 'Restore');
    await ui.notification('Restored the backup').waitFor({ timeout: 180_000 });
    await ui.row('latecomer').waitFor();
    assert.equal((await box.agent('latecomer')).pid, pid);
  });
});
