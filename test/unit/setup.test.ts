import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { start } from '../rig/run';

const setup = (name: string) => pathToFileURL(path.join(__dirname, '../../scripts/setup', name)).href;

describe('set-up', () => {
  let folder: string;
  beforeEach(() => (folder = mkdtempSync(path.join(tmpdir(), 'genie-setup-'))));
  afterEach(() => rmSync(folder, { recursive: true }));

  const write = (name: string, text: string) => {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), text, { mode: 0o755 });
  };
  /** PATH is the test's folder alone, so no real package manager is within reach. */
  const evaluate = (code: string) =>
    start(process.execPath, ['--input-type=module', '-e', code], { cwd: folder, env: { PATH: folder } })
      .result;

  describe('of npm packages', () => {
    const lock = (file: string, packages: object) => write(file, JSON.stringify({ packages }));
    const isInstalled = async () =>
      JSON.parse(
        (await evaluate(`console.log((await import('${setup('packages.mjs')}')).isInstalled('.'))`)).stdout,
      );
    beforeEach(() =>
      lock('package-lock.json', { '': {}, a: { version: '2' }, b: { version: '1', optional: true } }),
    );

    it('is due until npm has recorded the locked versions, optional ones aside', async () => {
      assert.equal(await isInstalled(), false);
      lock('node_modules/.package-lock.json', { a: { version: '1' } });
      assert.equal(await isInstalled(), false);
      lock('node_modules/.package-lock.json', { a: { version: '2' } });
      assert.equal(await isInstalled(), true);
    });

    it('leaves a linked node_modules alone', async () => {
      mkdirSync(path.join(folder, 'shared'));
      symlinkSync('shared', path.join(folder, 'node_modules'));
      assert.equal(await isInstalled(), true);
    });
  });

  describe('of tmux, without a terminal', () => {
    const ensureTmux = (uid: number) =>
      evaluate(`
        process.getuid = () => ${uid};
        const { ensurePrograms } = await import('${setup('system.mjs')}');
        await (await import('${setup('shell.mjs')}')).main(() => ensurePrograms('tmux'));`);
    const aptGet = `#!/bin/sh\necho "apt-get $*"\n[ "$1" = update ] || /bin/cp "$0" ${'"${0%/*}/tmux"'}\n`;

    it('installs it as root, once', async () => {
      write('apt-get', aptGet);
      const { code, stdout, stderr } = await ensureTmux(0);
      assert.deepEqual([code, stdout], [0, '']);
      assert.match(stderr, /apt-get install -y .*tmux/);
      assert.deepEqual(await ensureTmux(0), { code: 0, stdout: '', stderr: '' });
    });

    it('installs it through a sudo that needs no password', async () => {
      write('apt-get', aptGet);
      write('sudo', '#!/bin/sh\n[ "$1" = -n ] || { echo "through sudo"; exec "$@"; }\n');
      const { code, stderr } = await ensureTmux(1000);
      assert.equal(code, 0);
      assert.match(stderr, /through sudo\napt-get install/);
    });

    it('prints the command when sudo wants a password', async () => {
      write('apt-get', aptGet);
      write('sudo', '#!/bin/sh\nexit 1\n');
      const { code, stderr } = await ensureTmux(1000);
      assert.equal(code, 1);
      assert.match(
        stderr,
        /^Not installed: tmux\. Run this.*\n\n {2}sudo apt-get update .* install .*tmux\n\n$/,
      );
    });

    it('says so when it knows no package manager here', async () => {
      const { code, stderr } = await ensureTmux(0);
      assert.equal(code, 1);
      assert.match(stderr, /^Not installed: tmux\. Install with/);
    });
  });
});
