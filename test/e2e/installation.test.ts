import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { readControllerInfo } from '../../protocol/controller-info';
import { VERSION } from '../../protocol/version';
import {
  CLI,
  converse,
  gate,
  killController,
  shell,
  spawnIdle,
  tell,
  unasked,
  useSandbox,
  waitFor,
} from '../rig';
import { pressTabs } from '../rig/completion';

const DIST = path.dirname(CLI);

describe('an installation', () => {
  const box = useSandbox({ settings: { permissions: { deny: ['Bash(touch:*)'] } } });
  const status = () => box.json(['controller', 'status']);

  /** Makes `box` use a copy of the programs, outside the checkout. */
  function install(name: string, version = VERSION): string {
    const folder = box.makeFolder(name);
    fs.cpSync(DIST, folder, { recursive: true });
    for (const file of ['cli-main.js', 'controller-main.js', 'hook.js'].map((each) =>
      path.join(folder, each),
    )) {
      const source = fs.readFileSync(file, 'utf8').replaceAll(`"${VERSION}"`, `"${version}"`);
      // The code cache knows a build by its last line.
      fs.writeFileSync(file, version === VERSION ? source : `${source}\n// ${version}\n`);
    }
    box.cli = [process.execPath, path.join(folder, 'cli.js')];
    return folder;
  }

  it('offers commands for completion without starting a controller', async () => {
    const offered = async (...words: string[]) =>
      (await box.genie(['completion', 'fish', '--', ...words])).stdout;
    assert.match(await offered('db', 'ex'), /^export\twrite everything .*\n$/);
    assert.equal(await offered('stop', ''), '');
    assert.equal(fs.existsSync(box.paths.lock), false);
  });

  it('is deleted and upgraded under a working agent, which keeps its hooks, rules, genie and mail', async () => {
    const old = install("old one's", '0.0.10');
    const agent = await spawnIdle(box, 'gardener', 'claude', ...unasked('claude'));
    assert.equal((await status()).version, '0.0.10');
    const held = gate(shell('touch forbidden'));
    box.model.on('Dig', held, shell('genie send Dug --to user'));
    await tell(box, 'gardener', 'Dig');
    await held.reached();
    const programs = fs
      .readdirSync(old)
      .filter((name) => /\.(js|wasm|data)$/.test(name) && name !== 'extension.js');
    await waitFor('the spare', () =>
      programs.every((name) => fs.existsSync(path.join(box.paths.spare, name))),
    );

    await killController(box);
    fs.rmSync(old, { recursive: true });
    held.release();
    const { toolResults } = await box.model.waitForRequest((request) => request.toolResults.length === 2);
    assert.match(toolResults[0].text, /Bash\(touch:\*\)/);
    assert.equal(fs.existsSync(path.join(box.repo, 'forbidden')), false);

    const upgrade = install('new');
    assert.deepEqual(
      (await box.json(['inbox'])).map(({ from, body }: any) => [from, body]),
      [['gardener', 'Dug']],
    );
    const upgraded = await status();
    assert.equal(upgraded.version, VERSION);

    // The same release from elsewhere, as when the extension gives way to npm's package.
    fs.rmSync(upgrade, { recursive: true });
    box.cli = [CLI];
    await box.genie(['send', 'Raking next', '--to', 'user']);
    assert.notEqual(readControllerInfo(box.paths)!.pid, upgraded.pid);
    await converse(box, 'gardener', 'Rake');
    assert.equal((await box.agent('gardener')).pid, agent.pid);
  });

  it('completes commands, flags, values, names and files in bash', () => pressTabs(box, 'bash'));

  it('ships the licence of each library in its bundles', () => {
    const text = fs.readFileSync(path.join(DIST, 'THIRD-PARTY-LICENSES.txt'), 'utf8');
    const sections = text.split(/^={80}\n(.*)\n={80}$/m).slice(1);
    const licenceOf = (name: string) => sections[sections.findIndex((title) => title.startsWith(name)) + 1];
    // One from each bundle, one that only another library brings, and what ships as a binary.
    for (const name of [
      'typeorm ',
      'commander ',
      'vscode-languageclient ',
      'preact ',
      'pg-types ',
      'PostgreSQL,',
    ])
      assert.match(licenceOf(name), /Permission (is hereby granted|to use)/, name);
    assert.match(licenceOf('@vscode/codicons '), /Attribution 4\.0/);
    assert.match(licenceOf('@anthropic-ai/sandbox-runtime '), /Apache License/);
    assert.match(licenceOf('The GNU C Library'), /Lesser General Public License/);
    assert.match(licenceOf('The GNU C Library'), /git clone --branch v\d+\.\d+\.\d+ [^]*build:seccomp/);
    // The notice names the system that built them, for the source of its glibc.
    for (const arch of ['x64', 'arm64'])
      assert.ok(fs.readFileSync(path.join(DIST, `apply-seccomp-${arch}`)).includes('~24.04'), arch);
    assert.doesNotMatch(text, /^mocha /m);

    // Postgres records what it was linked with, so a new library in a new PGlite fails here.
    const wasm = fs.readFileSync(path.join(DIST, 'pglite.wasm'), 'latin1');
    const linked = /-lpgcommon -lpgport((?: +-l\w+)+)/.exec(wasm)![1]!.trim().split(/ +/);
    const names = { '-llz4': 'LZ4', '-lxslt': 'libxslt', '-lxml2': 'libxml2', '-lz': 'zlib', '-lm': 'musl' };
    assert.deepEqual(linked, Object.keys(names));
    for (const name of [...Object.values(names), 'ICU', 'Emscripten', 'Snowball'])
      assert.match(licenceOf(`${name}, compiled into PGlite`), /Copyright/, name);
  });
});
