import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { VERSION } from '../../protocol/version';
import { which } from '../../scripts/setup/programs.mjs';
import { PROJECT_ROOT, useSandbox, type Sandbox } from '../rig';
import { pressTabs } from '../rig/completion';
import { stdoutOf } from '../rig/run';
import { handOver, hidePrograms, prepareMainJob, runMainJob } from './stranger';

const inCheckout = (program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: PROJECT_ROOT, encoding: 'utf8', stdio: 'pipe' }).trim();

/** How this machine reaches its registry and builds addons, and nothing else of its settings. */
function npmSettings(): NodeJS.ProcessEnv {
  const settings = JSON.parse(inCheckout('npm', 'config', 'list', '--json'));
  const kept = ['registry', 'cafile', 'nodedir', 'https-proxy'].filter((name) => settings[name]);
  return {
    ...Object.fromEntries(kept.map((name) => [`npm_config_${name}`, settings[name]])),
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
    HTTPS_PROXY: undefined,
  };
}

const SOURCES = {
  'the packed tarball': (box: Sandbox) =>
    path.join(
      box.root,
      inCheckout('npm', 'pack', '--silent', '--pack-destination', box.root).split('\n').at(-1)!,
    ),
  'a git URL of the last commit': (box: Sandbox) => {
    const clone = path.join(box.root, 'genie.git');
    inCheckout('git', 'clone', '--quiet', '--bare', '--no-hardlinks', '--single-branch', '.', clone);
    return `git+${pathToFileURL(clone).href}`;
  },
};

for (const [source, make] of Object.entries(SOURCES)) {
  for (const hasCompiler of [true, false]) {
    describe(`npm install -g from ${source}, ${hasCompiler ? 'with' : 'without'} a compiler`, function () {
      this.timeout(900_000);
      this.bail(true);
      const box = useSandbox({ emptyHome: true });
      let spec: string;
      const prefix = () => path.join(box.home, 'prefix');
      const npm = async (...args: string[]) =>
        stdoutOf(
          args,
          await box.run('npm', [...args, '-g', '--prefix', prefix()], { cwd: box.home, env: npmSettings() }),
        );

      before(() => {
        spec = make(box);
        symlinkSync(realpathSync(which('npm')!), path.join(box.bin, 'npm'));
        if (!hasCompiler) hidePrograms(box, /^(g?make|cc|c\+\+|g\+\+|gcc|clang(\+\+)?)$/);
        prepareMainJob(box);
        handOver(box);
      });

      it('installs the programs and their licences, and no source', async () => {
        await npm('install', spec);
        const installed = path.join(prefix(), 'lib/node_modules/genie-teams');
        assert.deepEqual(
          readdirSync(installed).filter((name) => /^(cli|controller|test|scripts)$/.test(name)),
          [],
        );
        assert.match(
          readFileSync(path.join(installed, 'dist/THIRD-PARTY-LICENSES.txt'), 'utf8'),
          /^typeorm /m,
        );
        if (!hasCompiler)
          assert.equal(existsSync(path.join(installed, 'node_modules/node-pty/build')), false);
        box.cli = [path.join(prefix(), 'bin/genie')];
        assert.equal((await box.genie(['--version'])).stdout.trim(), VERSION);
      });

      it('takes a wish to its branch', () => runMainJob(box));

      if (!hasCompiler) return;
      it('installs over itself while an agent runs', async () => {
        const { pid } = await box.json(['spawn', 'gardener', '--provider', 'shell']);
        await npm('install', spec);
        await box.json(['controller', 'restart']);
        assert.equal((await box.agent('gardener')).pid, pid);
      });

      if (!source.includes('tarball')) return;
      for (const shell of ['zsh', 'fish'] as const) it(`completes in ${shell}`, () => pressTabs(box, shell));
    });
  }
}
