import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  createMessageConnection,
  SocketMessageReader,
  SocketMessageWriter,
  type MessageConnection,
} from 'vscode-jsonrpc/node';
import { keysUnder } from '../../controller/config/settings/parse';
import { dial } from '../../protocol/dial';
import { useSandbox, waitFor, writeWish } from '../rig';
import { PROJECT_ROOT } from '../rig/sandbox';

describe('the language server', () => {
  const box = useSandbox();
  let editor: MessageConnection;
  let file: string;
  let uri: string;
  let version = 1;
  let diagnostics: any[] | undefined;
  let refreshes = 0;

  before(async () => {
    await box.json(['controller', 'start']);
    const socket = (await dial(box.paths))!;
    editor = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
    editor.onNotification(
      'textDocument/publishDiagnostics',
      (params: any) => (diagnostics = params.diagnostics),
    );
    editor.onRequest('workspace/codeLens/refresh', () => void refreshes++);
    editor.listen();
    const capabilities = { workspace: { codeLens: { refreshSupport: true } } };
    await editor.sendRequest('initialize', { processId: null, capabilities });
    file = writeWish(box.repo, 'tokens', [{ validation: 'true' }, { validation: 'true', after: '1' }]);
    uri = pathToFileURL(file).href;
    const textDocument = { uri, languageId: 'markdown', version, text: '' };
    await editor.sendNotification('textDocument/didOpen', { textDocument });
    await waitFor('the diagnostics of the empty text', () => diagnostics);
  });
  after(() => editor.dispose());

  const ask = (feature: string, position?: object) =>
    editor.sendRequest<any>(`textDocument/${feature}`, { textDocument: { uri }, position });
  const lenses = async () =>
    (await ask('codeLens')).map(({ range, command }: any) =>
      `${range.start.line} ${command.title}`.replace('\u00a0', ' '),
    );

  /** Gives the second of four groups this `depends-on`, on line 6, and returns the place of its `|`. */
  async function type(value: string, eol = '\n') {
    const group = (id: number, after: string) =>
      [`### Group ${id}: Part ${id}`, '**Validation:** `true`', `**depends-on:** ${after}`].join(eol);
    const groups = [group(1, 'none'), group(2, value.replace('|', '')), group(3, '2'), group(4, 'none')];
    diagnostics = undefined;
    await editor.sendNotification('textDocument/didChange', {
      textDocument: { uri, version: ++version },
      contentChanges: [{ text: ['# Wish: Tokens', ...groups].join(eol) }],
    });
    return { line: 6, character: '**depends-on:** '.length + value.indexOf('|') };
  }

  it('marks just the group that does not exist, in unsaved text, until it is corrected', async () => {
    await type('Group 1, Group 7', '\r\n');
    const [problem, ...others] = await waitFor('diagnostics', () => diagnostics);
    assert.deepEqual(
      [problem.code, problem.severity, problem.range, others],
      ['unknown-dependency', 1, { start: { line: 6, character: 25 }, end: { line: 6, character: 32 } }, []],
    );
    assert.deepEqual(await lenses(), ['0 $(error) Fix 1 error to run']);
    await type('Group 1');
    assert.deepEqual(await waitFor('diagnostics', () => diagnostics), []);
  });

  it('outlines the groups', async () => {
    await type('1 and 4');
    const [, second, ...rest] = await ask('documentSymbol');
    assert.deepEqual(
      [second.name, second.detail, second.range.start.line, second.range.end.line, rest.length],
      ['Group 2: Part 2', 'after 1, 4', 4, 6, 2],
    );
  });

  it('completes groups that are not named yet and close no cycle, and nothing in prose', async () => {
    const offered = async (value: string) =>
      (await ask('completion', await type(value))).map(({ label }: any) => label);
    assert.deepEqual(await offered('|'), ['Group 1', 'Group 4', 'none']);
    assert.deepEqual(await offered('Group 1, |'), ['Group 4']);
    assert.deepEqual(await offered('Group 1 |'), []);
    assert.deepEqual(await offered('Group 1 (tables and |'), []);
    assert.deepEqual(await ask('completion', { line: 5, character: 16 }), []);
    const [{ textEdit }] = await ask('completion', await type('4 and Group |77'));
    assert.deepEqual(
      [textEdit.newText, textEdit.range.start.character, textEdit.range.end.character],
      ['Group 1', 22, 30],
    );
  });

  it('leads from a dependency to its group', async () => {
    const position = await type('1, Gro|up 4');
    const [link] = await ask('definition', position);
    assert.deepEqual([link.targetUri, link.targetRange.start.line], [uri, 10]);
    assert.equal((await ask('hover', position)).contents.value, 'Group 4: Part 4');
    assert.deepEqual(await ask('definition', { line: 6, character: 3 }), []);
  });

  it("offers to run the wish, and then pushes each group's state", async () => {
    await type('1');
    const [{ command }] = await ask('codeLens');
    assert.deepEqual(command, {
      title: '$(play)\u00a0Run Wish',
      command: 'genie.runWish',
      arguments: [file],
    });
    await box.json(['team', 'create', 'auth', '--wish', 'tokens', '--no-spawn']);
    await waitFor('a refresh', () => refreshes > 0);
    assert.deepEqual(await lenses(), [
      '0 $(organization) auth: active, 0 of 2 merged',
      '1 $(play-circle) ready',
      '4 $(circle-large-outline) waiting',
    ]);
    await box.json(['team', 'done', 'auth']);
    assert.deepEqual((await lenses()).slice(1, 3), ['0 $(play) Run Again', '1 $(stop-circle) not finished']);
  });

  it('withdraws the diagnostics of a closed wish', async () => {
    await type('3');
    assert.equal((await waitFor('diagnostics', () => diagnostics))[0].code, 'dependency-cycle');
    await editor.sendNotification('textDocument/didClose', { textDocument: { uri } });
    await waitFor('none', () => diagnostics?.length === 0);
  });
});

describe("the settings' JSON Schemas", () => {
  const read = (name: string) =>
    JSON.parse(readFileSync(path.join(PROJECT_ROOT, `dist/${name}.schema.json`), 'utf8'));
  const at = (schema: any, key: string) =>
    key.split('.').reduce((group, name) => group?.properties[name], schema);

  it("has every key, with the manual's words and its default", () => {
    const schema = read('settings');
    for (const key of keysUnder([])) assert.ok(at(schema, key), key);
    const { markdownDescription, default: seconds } = at(schema, 'agents.idleTimeout');
    assert.match(markdownDescription, /^How long an agent rests[^]*Must be a number of seconds/);
    assert.equal(seconds, 1800);
  });

  it("marks the user's own keys as ignored in a workspace's file", () => {
    assert.match(at(read('workspace'), 'database').deprecationMessage, /Only your own/);
  });
});
