import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { changesBy } from '../../controller/agents/approvals/file-changes';
import { providers } from '../../controller/providers/providers';
import { readInput } from '../../extension/webviews/shared/edits';
import { countOf, linesOfChange } from '../../protocol/file-changes';

const numbered = (count: number) => Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join('');

describe('what a request would change in files', () => {
  let folder: string;
  beforeEach(() => (folder = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-changes-')))));
  afterEach(() => rmSync(folder, { recursive: true }));
  const at = (name: string) => path.join(folder, name);
  const put = (name: string, content: string | Buffer) => writeFileSync(at(name), content);

  function callOf(provider: 'claude' | 'codex', hook: string, tool: string, input: object, cwd = folder) {
    const payload = { hook_event_name: hook, session_id: folder, cwd, tool_name: tool, tool_input: input };
    return (providers[provider].readHook(payload).at(-1) as any).call;
  }
  const changes = (provider: 'claude' | 'codex', tool: string, input: object) =>
    changesBy(providers[provider].editsOf!(callOf(provider, 'PermissionRequest', tool, input)));
  const claude = async (tool: string, name: string, input: object) =>
    (await changes('claude', tool, { file_path: at(name), notebook_path: at(name), ...input }))[0]!;
  const framed = (...lines: string[]) => ({
    command: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n'),
  });
  const patch = (...lines: string[]) => changes('codex', 'apply_patch', framed(...lines));
  const summary = (change) =>
    [change.path, ...change.remarks, countOf(linesOfChange(change))]
      .filter(Boolean)
      .join(' · ')
      .replaceAll(`${folder}/`, '');

  it('counts the lines that an overwrite or a deletion removes', async () => {
    for (const name of ['a', 'b', 'c']) put(name, numbered(30));
    assert.equal(summary(await claude('Write', 'a', { content: 'one\n' })), 'a · overwritten · +1 −30');
    assert.equal(summary(await claude('Write', 'new', { content: 'one\n' })), 'new · new file · +1 −0');
    assert.deepEqual((await patch('*** Delete File: b', '*** Add File: c', '+one')).map(summary), [
      'b · deleted · +0 −30',
      'c · overwritten · +1 −30',
    ]);
  });

  it('shows a move, and the file that it overwrites', async () => {
    put('a', 'x\n');
    put('b', 'y\n');
    put('taken', numbered(5));
    const moves = await patch(
      ...['*** Update File: a', '*** Move to: free', '@@', ' x'],
      ...['*** Update File: b', '*** Move to: taken', '@@', '-y', '+z'],
    );
    assert.deepEqual(moves.map(summary), [
      'a · moved to free · no line changes',
      'b · moved to taken · +1 −1',
      'taken · overwritten by the move of b · +1 −5',
    ]);
  });

  it("looks for a patch's files in the folder that its first hook named", async () => {
    mkdirSync(at('sub'));
    put('a', 'top\n');
    put('sub/a', numbered(3));
    callOf('codex', 'PreToolUse', 'apply_patch', framed('*** Delete File: a'), at('sub'));
    assert.deepEqual((await patch('*** Delete File: a')).map(summary), ['sub/a · deleted · +0 −3']);
  });

  it('puts a hunk after its anchor, or at the end of the file', async () => {
    put('a', 'f\nx\ng\nx\nh\nx\n');
    const after = async (...lines: string[]) => (await patch('*** Update File: a', ...lines))[0]!.after;
    assert.equal(await after('@@ g', '-x', '+y'), 'f\nx\ng\ny\nh\nx\n');
    assert.equal(await after('@@', '-x', '+y', '*** End of File'), 'f\nx\ng\nx\nh\ny\n');
    assert.equal(await after('@@', '-x', '@@', '-x', '+y'), 'f\ng\ny\nh\nx\n');
    assert.equal(await after('@@ nowhere', '-x'), null);
  });

  it('shows every occurrence that is replaced, and folds what lies between', async () => {
    put('a', `old\n${numbered(20)}old\n`);
    const change = await claude('Edit', 'a', { old_string: 'old', new_string: '$&', replace_all: true });
    assert.deepEqual(
      linesOfChange(change)
        .filter(({ kind }) => kind !== 'same')
        .map(({ text }) => text),
      ['old', '$&', '14 unchanged lines', 'old', '$&'],
    );
  });

  it('applies several edits in order, and says so if one does not fit', async () => {
    put('a', 'one\ntwo\ntwo\n');
    const edit = (old_string: string, new_string: string) => ({ old_string, new_string });
    const both = await claude('MultiEdit', 'a', { edits: [edit('one', '1'), edit('1\ntwo', '12')] });
    assert.equal(both.after, '12\ntwo\n');
    for (const misfit of [edit('three', '3'), edit('two', '2'), edit('', 'all')])
      assert.equal(
        summary(await claude('Edit', 'a', misfit)),
        'a · the edit does not fit the file as it is now',
      );
  });

  it("compares a notebook's cell", async () => {
    const cells = [{ id: 'first', cell_type: 'code', source: ['x\n', 'y\n'], outputs: [{}] }];
    put('n', JSON.stringify({ cells }));
    const edit = async (input: object) =>
      summary(await claude('NotebookEdit', 'n', { new_source: 'z\n', ...input }));
    assert.equal(await edit({ cell_id: 'cell-0' }), 'n · cell 1 of 1, clears its output · +1 −2');
    assert.equal(await edit({ cell_id: 'first', edit_mode: 'delete' }), 'n · deletes cell 1 of 1 · +0 −2');
    assert.equal(await edit({ edit_mode: 'insert' }), 'n · a new code cell at the top · +1 −0');
    assert.match(await edit({ cell_id: 'other' }), /does not fit/);
  });

  it('follows a link for a write, but not for a deletion', async () => {
    put('real', numbered(2));
    symlinkSync('real', at('link'));
    symlinkSync('gone', at('dangling'));
    const writes = await patch('*** Add File: link', '+x', '*** Add File: dangling', '+x');
    assert.deepEqual([...writes, ...(await patch('*** Delete File: link'))].map(summary), [
      'link · overwritten · leads through a link to real · +1 −2',
      'dangling · new file · leads through a link to gone · +1 −0',
      'link · deletes this link, and leaves real',
    ]);
  });

  it('names a change of line endings, and takes none for a change where they stay', async () => {
    put('a', 'x\r\ny\r\n');
    assert.equal(summary(await claude('Edit', 'a', { old_string: 'x\ny', new_string: 'x\nz' })), 'a · +1 −1');
    assert.deepEqual((await patch('*** Update File: a', '@@', ' x', '-y', '+z')).map(summary), ['a · +1 −1']);
    assert.equal(
      summary(await claude('Write', 'a', { content: 'x\ny' })),
      'a · overwritten · line endings change from CRLF to LF · loses its last line break · +2 −2',
    );
  });

  it('says why a binary file, a huge one or a pipe is not compared', async () => {
    put('binary', Buffer.from([0x89, 0, 1]));
    put('huge', 'x'.repeat(3_000_000));
    execFileSync('mkfifo', [at('pipe')]);
    const deleted = await patch(...['binary', 'huge', 'pipe'].map((name) => `*** Delete File: ${name}`));
    assert.deepEqual(deleted.map(summary), [
      'binary · deleted · its present 3 bytes are not UTF-8 text',
      'huge · deleted · its present 3,000,000 bytes are too many to compare',
      'pipe · deleted · it is no ordinary file',
    ]);
    assert.ok(deleted.every(({ before }) => before === null));
  });

  it('foresees nothing of a shell command, or of a patch that can be read in two ways', async () => {
    const command = `cd sub; apply_patch <<'P'\n${framed('*** Delete File: a').command}\nP`;
    assert.deepEqual(await changes('codex', 'Bash', { command }), []);
    assert.deepEqual(await patch('*** Update File: a', '@@', ' *** Delete File: b', '+x'), []);
  });

  it('gives no count from the input alone, where the file decides it', () => {
    const counts = (tool: string, input: object) => readInput(tool, input).edits.map(({ count }) => count);
    assert.deepEqual(counts('Write', { file_path: 'a', content: 'x' }), [null]);
    assert.deepEqual(counts('Edit', { file_path: 'a', old_string: 'x', new_string: '', replace_all: true }), [
      null,
    ]);
    assert.deepEqual(
      counts(
        'apply_patch',
        framed('*** Delete File: a', '*** Add File: b', '+x', '*** Update File: c', '-x'),
      ),
      [null, null, '+0 −1'],
    );
  });
});
