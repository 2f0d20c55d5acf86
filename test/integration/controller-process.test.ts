import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { takeLock } from '../../controller/app/lock';
import { findProgram } from '../../controller/support/programs';
import { dialOrStart } from '../../protocol/dial';
import { VERSION } from '../../protocol/version';
import { crash, isAlive } from '../rig/processes';
import { waitFor } from '../rig/wait';
import { install, useHome } from './fixtures/recording-controller';

describe("the controller's process", () => {
  const home = useHome();
  const status = async (dist?: string) =>
    JSON.parse((await home.genie(['controller', 'start', '--json'], { dist })).stdout);

  it('is replaced by a newer client, and serves an older one', async () => {
    const [older, newer] = [await install('1.9.0'), await install('1.10.0')];
    const first = await status(older);
    const second = await status(newer);
    assert.deepEqual([first.version, second.version], ['1.9.0', '1.10.0']);
    await waitFor('the old one to end', () => !isAlive(first.pid));
    assert.equal(home.record('close').length, 1);
    assert.equal((await status(older)).pid, second.pid);
  });

  it('is not brought back in its old version by an editor that reconnects at once', async () => {
    const distDir = await install(VERSION);
    const options = { paths: home.paths, distDir, env: home.env };
    const editor = (await dialOrStart(options)).resume();
    const reconnected = new Promise((resolve) => editor.on('close', resolve)).then(() =>
      dialOrStart(options),
    );
    assert.equal((await status(await install('999.0.0'))).version, '999.0.0');
    (await reconnected).destroy();
    assert.equal(home.record('open').length, 2);
  });

  it('gives waiting requests the reason why its services failed, and exits', async () => {
    const repair = home.set('fail', 'Update genie.');
    const { code, stdout } = await home.genie(['ls', '--json']);
    assert.deepEqual(
      [code, JSON.parse(stdout)],
      [1, { ok: false, error: 'database_too_new', message: 'Update genie.' }],
    );
    const doctor = await home.genie(['doctor']);
    assert.equal(doctor.code, 1);
    assert.match(doctor.stdout, /^ok +git /m);
    assert.match(doctor.stdout, /^error +database +Update genie\./m);
    await waitFor('it to exit', () => !existsSync(home.paths.info));
    repair();
    assert.equal((await home.genie(['ls'])).code, 0);
  });

  it('names the log when it dies at once, and the file when that is missing', async () => {
    const dist = path.join(home.root, 'broken');
    cpSync(await install(), dist, { recursive: true });
    writeFileSync(path.join(dist, 'controller.js'), 'throw new Error("a damaged bundle")');
    const { code, stderr } = await home.genie(['ls'], { dist });
    assert.equal(code, 1);
    assert.ok(stderr.includes(home.paths.log), stderr);
    assert.match(home.log(), /a damaged bundle/);
    rmSync(path.join(dist, 'controller.js'));
    assert.match((await home.genie(['ls'], { dist })).stderr, /controller\.js is missing/);
  });

  it('says so when the home is not a folder', async () => {
    const GENIE_HOME = path.join(home.root, 'a-file');
    writeFileSync(GENIE_HOME, '');
    const { code, stderr } = await home.genie(['ls'], { env: { GENIE_HOME } });
    assert.equal(code, 1);
    assert.match(stderr, /^error: .*a-file.*Set GENIE_HOME to a folder that you can write to\.\n$/);
  });

  it('gets a request again, with the same id, when it is killed before it replies', async () => {
    const release = home.set('hold-send');
    const result = home.genie(['send', 'hello', '--to', 'someone']);
    await waitFor('the request', () => home.record('send').length);
    await crash(home.pid);
    release();
    assert.equal((await result).code, 0);
    const [first, second] = home.record('send');
    assert.deepEqual(first, second);
  });

  it('is not restarted by a command that was waiting when it was stopped', async () => {
    home.set('hold-send');
    const result = home.genie(['send', 'hello', '--to', 'someone', '--json']);
    await waitFor('the request', () => home.record('send').length);
    await home.genie(['controller', 'stop']);
    const { code, stdout } = await result;
    assert.deepEqual([code, JSON.parse(stdout).error], [2, 'controller_lost']);
    assert.equal(home.record('open').length, 1);
  });

  it('closes its services on SIGTERM, and lets hooks start another', async () => {
    const { pid } = await status();
    process.kill(pid, 'SIGTERM');
    await waitFor('it to end', () => !isAlive(pid));
    assert.equal(home.record('close').length, 1);
    assert.deepEqual([home.paths.stopMarker, home.paths.rpcSocket, home.paths.info].filter(existsSync), []);
  });

  it('stays while it is busy, exits ten minutes after that, and lets hooks start another', async () => {
    const rest = home.set('busy');
    const script = path.join(await install(), 'controller.js');
    const { result } = home.start(process.execPath, [
      '--require',
      require.resolve('../rig/fast-clock.cjs'),
      script,
    ]);
    // A second or more lies between two checks.
    await waitFor('over ten minutes of work', () => home.record('busy').length > 700);
    const restingSince = Date.now();
    rest();
    assert.equal((await result).code, 0);
    assert.ok(Date.now() - restingSince >= 590, 'ten minutes, less one check, on the fast clock');
    assert.match(home.log(), /Exiting: nobody needs it/);
    assert.deepEqual([home.record('close').length, existsSync(home.paths.stopMarker)], [1, false]);
  });

  it('exits when its home is deleted, without harming a new one in that place', async () => {
    const old = await status();
    // Moved first, since a new controller is still writing into it.
    const deleted = path.join(home.root, 'deleted');
    renameSync(home.paths.home, deleted);
    rmSync(deleted, { recursive: true, maxRetries: 3 });
    const fresh = await status();
    await waitFor('it to end', () => !isAlive(old.pid));
    assert.equal((await status()).pid, fresh.pid);
  });

  it('makes way when its socket is deleted', async () => {
    const { pid } = await status();
    rmSync(home.paths.rpcSocket);
    assert.notEqual((await status()).pid, pid);
  });

  it('runs the genie shim without Node on PATH, on its own home', async () => {
    const { pid } = await status();
    const env = { PATH: '/nonexistent', HOME: path.join(home.root, 'elsewhere') };
    const shim = path.join(home.paths.bin, 'genie');
    const { stdout } = await home.start(shim, ['controller', 'status', '--json'], { env }).result;
    assert.equal(JSON.parse(stdout).pid, pid);
  });

  it('locks with perl where there is no flock, and refuses to run with neither', async () => {
    const bin = path.join(home.root, 'bin');
    mkdirSync(bin);
    const file = path.join(home.root, 'lock');
    assert.throws(() => takeLock(file, bin), /Install flock or perl/);
    symlinkSync(findProgram('perl', process.env.PATH)!, path.join(bin, 'perl'));
    assert.ok(takeLock(file, bin));
    assert.equal(takeLock(file, bin), null);
    assert.equal(takeLock(file), null);
  });
});
