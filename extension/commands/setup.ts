import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { linkCli } from '../terminals/install-cli';
import { notify } from '../ui/notify';
import { withoutIcons } from '../wording/inert';
import type { Run } from './command';
import { pickOne } from './pick-one';

export const installCli: Run = ({ paths }) => {
  const { link, isOnPath, shadowedBy } = linkCli(paths, homedir(), process.env.PATH ?? '');
  const folder = path.dirname(link);
  if (isOnPath && !shadowedBy) notify('info', `Installed the genie command as ${link}.`);
  else {
    const why = shadowedBy ? `your shell finds ${shadowedBy} first` : 'its folder is not on your PATH';
    notify(
      'warning',
      `Installed ${link}, but ${why}. Add this to your shell's profile: export PATH="${folder}:$PATH"`,
    );
  }
  return Promise.resolve();
};

export const openSettings: Run = async ({ paths, model }) => {
  const mains = new Map(model.folders.map(({ workspace, checkouts }) => [workspace, checkouts.at(-1)]));
  const shared = Array.from(mains, ([workspace, main = workspace]) => ({
    label: `$(repo) ${withoutIcons(path.basename(workspace))}`,
    description: 'for everyone who works on it',
    file: path.join(main, '.genie', 'workspace.json'),
  }));
  const own = { label: '$(account) Your Own', description: 'in every repository', file: paths.settings };
  const options = { title: 'Open Settings File', placeHolder: 'Select whose settings' };
  const picked = await pickOne([own, ...shared], options);
  if (!picked) return;
  if (!existsSync(picked.file)) {
    mkdirSync(path.dirname(picked.file), { recursive: true });
    // The user's own can come to hold a database's password.
    writeFileSync(picked.file, '{\n}\n', { flag: 'wx', mode: picked === own ? 0o600 : 0o666 });
  }
  const document = await vscode.workspace.openTextDocument(picked.file);
  // The manifest's patterns cannot name a GENIE_HOME elsewhere.
  await vscode.window.showTextDocument(await vscode.languages.setTextDocumentLanguage(document, 'jsonc'));
};

export const openWalkthrough: Run = async () => {
  const open = (): Thenable<unknown> =>
    vscode.commands.executeCommand('workbench.action.openWalkthrough', 'genie-teams.genie-teams#start');
  // VS Code reads extensions' walkthroughs only once it is asked for one, and meanwhile shows its own.
  await open();
  await open();
};
