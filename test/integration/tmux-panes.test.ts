import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { waitFor } from '../rig/wait';
import { eachWithTmux, sh, SLEEP, type TmuxFixture } from './tmux-fixture';

const bracketed = (text: string) => `\x1b[200~${text}\x1b[201~`;
const awkwardText = fc
  .array(
    fc.oneof(
      fc.constantFrom(...'\\"\'$~#;{}%- \n\r\t\x1b\x7f', '#{pid}', '#(true)', '#[', '$HOME', '\\\n', '%end'),
      fc.string({ unit: 'binary', maxLength: 3 }).filter((text) => !text.includes('\0')),
    ),
    { maxLength: 12 },
  )
  .map((parts) => parts.join(''));

describe('tmux panes', () => {
  let t: TmuxFixture;
  eachWithTmux((fixture) => (t = fixture));

  it('runs the command itself, in its folder, and reads its screen', async () => {
    const script =
      'printf "\\033]2;my title\\007\\033[31m%s\\033[0m é✓\\n%s\\n> " $$ "$(pwd)"; exec sleep 600';
    const pane = await t.open('a.1', sh(script));
    await t.shows('a.1', '>');
    await waitFor('the exec', async () => (await t.tmux.screen('a.1')).command === 'sleep');
    const { text, styled, ...facts } = await t.tmux.screen('a.1');
    assert.equal(text.trimEnd(), `${pane.pid} é✓\n${t.root}\n>`);
    assert.ok(styled.startsWith(`\x1b[31m${pane.pid}`));
    assert.deepEqual(facts, {
      ...{ title: 'my title', cursorX: 2, cursorY: 2, width: 120, height: 40 },
      ...{ inMode: false, viewerIdleMs: null, command: 'sleep' },
    });
    assert.deepEqual(await t.tmux.panes(), [
      { ...pane, dead: false, exitCode: null, signal: null, viewers: 0 },
    ]);
  });

  it('opens one pane for a tag that is asked for twice', async () => {
    const [first, second] = await Promise.all([t.open('a'), t.open('a')]);
    assert.deepEqual(first, second);
    assert.deepEqual(await t.tags(), ['a']);
  });

  it('refuses a missing folder or a bad colour, and starts nothing', async () => {
    await assert.rejects(t.open('a', SLEEP, {}, path.join(t.root, 'gone')), { code: 'invalid_folder' });
    await assert.rejects(t.open('a', SLEEP, { color: 'plaid' }), { code: 'usage' });
    assert.equal(existsSync(t.paths.tmuxSocket), false);
  });

  it('matches whole tags only, and closes idempotently', async () => {
    await t.open('quest-two', sh('sleep 600', 'genie-pane=quest', 'x'));
    for (const call of [
      () => t.tmux.screen('quest'),
      () => t.tmux.history('quest'),
      () => t.tmux.paste('quest', 'x', { submit: true }),
      () => t.tmux.press('quest', 'Enter'),
      () => t.tmux.type('quest', 'x'),
      () => t.tmux.attachCommand({ tag: 'quest', bare: true }),
    ]) {
      await assert.rejects(call, { code: 'not_found' });
    }
    await t.tmux.close('quest');
    assert.deepEqual(await t.tags(), ['quest-two']);
    await Promise.all([t.tmux.close('quest-two'), t.tmux.close('quest-two')]);
    await assert.rejects(t.tmux.screen('quest-two'), { code: 'not_found' });
    assert.deepEqual(await t.tags(), []);
  });

  it('gives every dead pane its exit code, however many die at once', async () => {
    const codes = Array.from({ length: 40 }, (_, code) => code);
    await Promise.all(codes.map((code) => t.open(`p${code}`, sh(`exit ${code}`))));
    const panes = await waitFor('all to die', async () => {
      const all = await t.tmux.panes();
      return all.every((pane) => pane.dead) && all;
    });
    assert.deepEqual(
      panes.map((pane) => `${pane.tag} ${pane.exitCode}`).sort(),
      codes.map((code) => `p${code} ${code}`).sort(),
    );
  });

  it('announces a death, with its signal, and a pane that a person removed', async () => {
    const [a, b] = [await t.open('a'), await t.open('b', SLEEP, { session: 'other' })];
    const died = t.afterEvent('panes', async () => (await t.pane('a'))?.signal === 9);
    process.kill(a.pid, 'SIGKILL');
    await died;
    const vanished = t.afterEvent('panes', async () => !(await t.pane('b')));
    t.ask('kill-pane', '-t', b.id);
    await vanished;
  });

  it('tells control clients of a death without waiting for a subscription', async () => {
    const pane = await t.open('a');
    const args = ['-C', '-N', '-S', t.paths.tmuxSocket, 'attach-session', '-t', '=(genie)'];
    const client = spawn('tmux', args, { env: t.env });
    let heard = '';
    client.stdout.on('data', (chunk) => (heard += chunk));
    await waitFor('the client to attach', () => heard.includes('%session-changed'));
    heard = '';
    process.kill(pane.pid, 'SIGKILL');
    await waitFor('a notification', () => heard.includes('%window-renamed'));
    client.stdin.end();
  });

  it('announces the last output of a burst, and a new title, then keeps silent', async () => {
    const script =
      'read go; for n in 1 2 3 4 5 6; do echo "line $n"; sleep 0.2; done; read go; printf "\\033]2;new\\007"; read go';
    await t.open('a', sh(script));
    const sawEnd = t.afterEvent('output', async () => (await t.tmux.screen('a')).text.includes('line 6'));
    await t.tmux.press('a', 'Enter');
    await sawEnd;
    const sawTitle = t.afterEvent('output', async () => (await t.tmux.screen('a')).title === 'new');
    await t.tmux.press('a', 'Enter');
    await sawTitle;
    await waitFor('a silence longer than two of its checks', async () => {
      const count = t.events.length;
      await sleep(2200);
      return t.events.length === count;
    });
  });

  it('keeps the history of a dead pane, with wrapped lines joined', async () => {
    const long = 'x'.repeat(300);
    await t.open('a', sh('seq 3000; echo "%end 1 2 1"; echo "$1"; echo; read go', long));
    await t.shows('a', 'xxx');
    await t.tmux.press('a', 'Enter');
    await t.dead('a');
    const numbers = Array.from({ length: 3000 }, (_, index) => index + 1);
    assert.equal(await t.tmux.history('a'), [...numbers, '%end 1 2 1', long].join('\n'));
    assert.equal(await t.tmux.history('a', 3), `3000\n%end 1 2 1\n${long}`);
  });

  it('refuses input for a dead pane, and the server lives on', async () => {
    await t.open('a', ['true']);
    await t.dead('a');
    await assert.rejects(t.tmux.paste('a', 'text', { submit: true }), { code: 'invalid_state' });
    await assert.rejects(t.tmux.press('a', 'Enter'), { code: 'invalid_state' });
    assert.equal(t.ask('list-buffers'), '');
    assert.deepEqual(await t.tags(), ['a']);
  });

  it('pastes 2 MiB exactly, and refuses more', async () => {
    const received = await t.openRecorder('a');
    const text = '-é "$x" \\;\n~#{}'.repeat(2 ** 17);
    assert.equal(Buffer.byteLength(text), 2 * 1024 * 1024);
    await assert.rejects(t.tmux.paste('a', `${text}x`, { submit: true }), { code: 'limit_exceeded' });
    await t.tmux.paste('a', text, { submit: true });
    await waitFor('the Enter', () => received().endsWith('\r'));
    assert.ok(received() === `${bracketed(text)}\r`);
    assert.equal(t.ask('list-buffers'), '');
  });

  it('loses neither brackets nor keys to copy mode, and keeps their order', async () => {
    const received = await t.openRecorder('a');
    const { id } = (await t.pane('a'))!;
    t.ask('copy-mode', '-t', id);
    assert.equal((await t.tmux.screen('a')).inMode, true);
    await t.tmux.paste('a', 'one\ntwo', { submit: true });
    t.ask('copy-mode', '-t', id);
    await Promise.all([
      t.tmux.press('a', 'Up', 'C-c', ';', '-'),
      t.tmux.press('a'),
      t.tmux.type('a', '-l Enter é✓;'),
      t.tmux.type('a', ''),
      t.tmux.paste('a', 'a\x1b[201~b\0', { submit: false }),
      t.tmux.paste('a', '', { submit: false }),
      t.tmux.paste('a', '', { submit: true }),
    ]);
    const expected = `${bracketed('one\ntwo')}\r\x1b[A\x03;--l Enter é✓;${bracketed('a\\x1b[201~b\\x00')}\r`;
    await waitFor('all input', () => received().length >= expected.length, { explain: received });
    assert.equal(received(), expected);
  });

  it('passes any text through a paste and through arguments unchanged', async () => {
    const texts = fc.sample(awkwardText, { seed: 7, numRuns: 300 });
    const file = path.join(t.root, 'arguments');
    await t.open('args', sh('file=$1; shift; printf "%s\\0" "$@" > "$file"', file, ...texts));
    await t.dead('args');
    assert.deepEqual(readFileSync(file, 'utf8').split('\0').slice(0, -1), texts);

    const received = await t.openRecorder('a');
    for (const text of texts) await t.tmux.paste('a', `${text}.`, { submit: false });
    const expected = texts.map((text) => bracketed(`${text}.`)).join('');
    await waitFor('all pastes', () => received().length >= expected.length);
    assert.equal(received(), expected);
  });

  it('takes any text as a name or folder, and runs none of it', async () => {
    const trap = '#(cd; touch ran)';
    const names = [
      trap,
      `#${trap}`,
      `#[${trap}`,
      'a.b:c',
      '-x',
      ...fc.sample(awkwardText, { seed: 11, numRuns: 25 }),
    ];
    for (const [index, name] of names.entries()) {
      const folder = path.join(t.root, `${index}${name.replaceAll('/', '')}`);
      mkdirSync(folder);
      const placement = {
        workspace: folder,
        window: name,
        title: name,
        session: index % 2 ? name : undefined,
      };
      const pair = [
        await t.open(`a${index}`, sh('echo > here'), placement, folder),
        await t.open(`b${index}`, SLEEP, placement),
      ];
      assert.equal(
        t.describe(pair[0], '#{window_id}'),
        t.describe(pair[1], '#{window_id}'),
        JSON.stringify(name),
      );
      if (index < 5) assert.equal(t.describe(pair[0], '#{window_name}'), name);
      await t.tmux.attachCommand({ tag: `b${index}`, bare: false });
      await waitFor('the file in its folder', () => existsSync(path.join(folder, 'here')));
    }
    assert.equal(existsSync(path.join(t.root, 'ran')), false);
  });
});
