import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Genie } from '../../../extension/genie';
import { uriOf } from '../../../extension/review/address';
import { waitFor } from '../../rig/wait';
import { answering, cli, emptyTeam, extension, useWindow } from './support';

const run = vscode.commands.executeCommand;
const WISH = '# Wish: Tokens\n### Group 1: Store\n**Validation:** `true`\n**depends-on:** ';

describe('wishes and review', () => {
  const repo = vscode.workspace.workspaceFolders![0]!.uri.fsPath;
  let genie: Genie;
  useWindow([repo, path.join(repo, '../other')], (ready) => (genie = ready));
  const setAutoSave = (value?: string) =>
    vscode.workspace
      .getConfiguration('files')
      .update('autoSave', value, vscode.ConfigurationTarget.Workspace);
  afterEach(() => setAutoSave());

  const rows = () =>
    genie.wishesView.tree
      .getChildren()
      .flatMap((row) => [row, ...row.children])
      .map(({ node }) => `${node.render().label} (${node.render().description})`)
      .join(', ')
      .replaceAll('sample · ', '');
  const waitForRows = (expected: string) => waitFor(expected, () => rows() === expected, { explain: rows });
  const problems = (uri: vscode.Uri) => vscode.languages.getDiagnostics(uri).map(({ message }) => message);

  /** A wish that depends on a group that it lacks, once its row shows. */
  async function faultyWish(slug: string) {
    const file = path.join(repo, '.genie/wishes', slug, 'WISH.md');
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, `${WISH}Group 2\n`);
    await waitForRows('Tokens (1 error), 1. Store ()');
    return vscode.Uri.file(file);
  }

  it('shows a wish that another program writes, and its problems', async () => {
    const wish = vscode.Uri.file((await cli(repo, 'wish', 'new', 'tokens')).file);
    await waitFor('its row', () => rows().startsWith('Tokens'));
    writeFileSync(wish.fsPath, `${WISH}Group 2\n`);
    await waitForRows('Tokens (1 error), 1. Store ()');
    await vscode.window.showTextDocument(wish);
    await waitFor('the error', () => /Group 2, which does not exist/.test(problems(wish).join()));
  });

  const setDependency = (editor: vscode.TextEditor, value: string) =>
    editor.edit((edit) => edit.replace(editor.document.lineAt(3).range, `**depends-on:** ${value}`));

  it('runs a wish that the editor is saving at that moment', async () => {
    const wish = await faultyWish('saving');
    const { asked, notified } = answering(undefined);
    const editor = await vscode.window.showTextDocument(wish);
    let running: Thenable<unknown> | undefined;
    const participant = vscode.workspace.onWillSaveTextDocument((event) => {
      participant.dispose();
      running = run('genie.runWish', wish.fsPath);
      // Holds this save open until the command's own has been refused, as a later one is.
      event.waitUntil(run('noop').then(() => editor.document.save()));
    });
    await setDependency(editor, 'None');
    await editor.document.save();
    // Auto Save may have come first, and had this save refused.
    await waitFor('the command to start', () => running !== undefined);
    await running;
    assert.deepEqual([notified, asked.length], [[], 1]);
  });

  it('saves the wish again when its first save writes nothing', async () => {
    const wish = await faultyWish('unsaved');
    const { asked, notified } = answering(undefined);
    await setAutoSave('off');
    await setDependency(await vscode.window.showTextDocument(wish), 'NONE');
    rmSync(wish.fsPath);
    mkdirSync(wish.fsPath);
    let saves = 0;
    const participant = vscode.workspace.onWillSaveTextDocument(() => {
      if (++saves === 2) rmdirSync(wish.fsPath);
    });
    await run('genie.runWish', wish.fsPath);
    participant.dispose();
    assert.deepEqual([notified, asked.length], [[], 1]);
    assert.equal(readFileSync(wish.fsPath, 'utf8'), `${WISH}NONE\n`);
  });

  it("follows a team's groups in the view and the lenses", async () => {
    const wish = await faultyWish('followed');
    const { notified } = answering();
    const editor = await vscode.window.showTextDocument(wish);
    await waitFor('the error', () => problems(wish).length > 0);
    await setDependency(editor, 'none');
    await waitFor('no error', () => problems(wish).length === 0);
    await editor.document.save();
    await waitForRows('Tokens (1 group), 1. Store ()');
    await cli(repo, 'team', 'create', 'followed', '--wish', 'followed', '--no-spawn');
    await waitForRows('Tokens (active · 0 of 1 merged), 1. Store (ready)');
    const lenses = await run<vscode.CodeLens[]>('vscode.executeCodeLensProvider', wish);
    assert.match(lenses.map(({ command }) => command?.title).join(), /followed: active.*ready/);
    await cli(repo, 'team', 'done', 'followed');
    await waitForRows('Tokens (done · 1 concern · 0 of 1 merged), 1. Store (not finished · 1 concern)');
    // It comes a moment later, and would join the next test's notification.
    await waitFor('the notification', () => notified.some((text) => text.includes('followed is done')));
  });

  it("opens the team's changes in one tab, against their base", async () => {
    const team = await emptyTeam(repo, 'changers');
    writeFileSync(path.join(team.worktree, 'tokens.js'), 'one\n');
    const tabs = () =>
      vscode.window.tabGroups.activeTabGroup.tabs.filter(({ label }) => /^Changes/.test(label));
    await run('genie.reviewChanges', team.id);
    const uri = uriOf({
      workspace: repo,
      subject: { team: 'changers' },
      name: 'changers',
      path: 'tokens.js',
    });
    const document = await waitFor('the file', () =>
      vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString()),
    );
    assert.equal(document.getText(), 'one\n');
    await waitFor('the tab', () => tabs().length === 1);
    writeFileSync(path.join(team.worktree, 'more.js'), 'two\n');
    await run('genie.reviewChanges', team.id);
    await waitFor('the new tab alone', () =>
      /^[^,]*2 files\)$/.test(
        tabs()
          .map(({ label }) => label)
          .join(),
      ),
    );
  });

  it('drops the row of a deleted wish', async () => {
    const wish = await faultyWish('deleted');
    rmSync(path.dirname(wish.fsPath), { recursive: true });
    await waitForRows('');
  });

  it('checks a settings file against its schema, and takes comments in it', async () => {
    const file = vscode.Uri.file(path.join(repo, '.genie/workspace.json'));
    const text =
      '{\n// Fine\n"teams.base": "main", "Wishes": {}, "agents": { "maxRuning": 3, "stallAfter": null, },\n}';
    mkdirSync(path.dirname(file.fsPath), { recursive: true });
    writeFileSync(file.fsPath, text);
    assert.equal((await vscode.window.showTextDocument(file)).document.languageId, 'jsonc');
    await waitFor('the misspelt key', () => problems(file).some((message) => message.includes('maxRuning')));
    assert.equal(problems(file).length, 1, problems(file).join('\n'));
  });

  it('binds only keys that nothing else starts with', async () => {
    await run('workbench.action.openDefaultKeybindingsFile');
    const text = await waitFor('the default keybindings', () => {
      const shown = vscode.window.activeTextEditor?.document.getText();
      return shown?.includes('genie.newAgent') && shown;
    });
    const bound = [...text.matchAll(/"key": "ctrl\+alt\+h[ "].*"command": "(.*?)"/g)].map(([, name]) => name);
    const own = extension.packageJSON.contributes.keybindings.map(({ command }: any) => command);
    assert.deepEqual(bound.sort(), own.sort());
  });
});
