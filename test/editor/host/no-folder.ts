import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import * as vscode from 'vscode';
import type { Genie } from '../../../extension/genie';
import { waitFor } from '../../rig/wait';
import { cli, outline, shellAgent, useWindow, waitForOutline } from './support';

describe('without a folder', () => {
  let genie: Genie;
  useWindow([], (ready) => (genie = ready));

  it('shows the agents of the home folder', async () => {
    assert.equal(vscode.workspace.workspaceFolders, undefined);
    await cli(homedir(), 'spawn', 'scratch', '--provider', 'shell');
    await waitForOutline('scratch');
  });

  it('gives up on a controller that cannot start, says why, and starts it when asked again', async () => {
    await shellAgent(homedir(), 'survivor');
    writeFileSync(genie.paths.settings, '{ "database": { "url": 5 } }');
    await genie.connection.from(homedir())('controller/stop', { restarting: true });
    await waitFor('the editor to give up', () => genie.feed.state.kind === 'failed');
    assert.match(`${genie.statusBar.item.tooltip}`, /database\.url/);
    assert.deepEqual(outline(), []);

    await vscode.commands.executeCommand('genie.runDoctor');
    assert.match(vscode.window.activeTextEditor!.document.getText(), /✗ controller .*database\.url/s);

    writeFileSync(genie.paths.settings, '{}');
    await vscode.commands.executeCommand('genie.startController');
    await waitForOutline('survivor');
  });
});
