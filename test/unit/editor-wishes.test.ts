import assert from 'node:assert/strict';
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { linkCli } from '../../extension/terminals/install-cli';
import { validationLabels } from '../../extension/wording/wish';
import { geniePaths } from '../../protocol/paths';
import { teamOfWish } from '../../protocol/wishes';

describe('a wish in the editor', () => {
  it('shows the latest of its teams, an unfinished one first', () => {
    const team = (name: string, phase: string, wish = 'a') => ({ name, phase, wish }) as any;
    const done = [team('a-10', 'done'), team('a-9', 'done'), team('b', 'active', 'b')];
    assert.equal(teamOfWish(done, 'a')?.name, 'a-10');
    assert.equal(teamOfWish([team('a', 'blocked'), ...done], 'a')?.name, 'a');
  });

  it('hides nothing in a validation', () => {
    assert.deepEqual(
      validationLabels([`true\u202e\rfalse\n\necho ${'x'.repeat(70)}${' '.repeat(90)}$(rm) y`, 'make']),
      [
        '$(terminal) true\\u202e\\x0dfalse',
        '$(terminal) echo',
        `$(blank) ${'x'.repeat(60)}`,
        `$(blank) ${'x'.repeat(10)}`,
        '$(blank) $\u200b(rm) y',
        '$(terminal) make',
      ],
    );
  });
});

describe('installing the CLI', () => {
  let home: string;
  const at = (name: string) => path.join(home, name);
  const install = (...folders: string[]) =>
    linkCli(geniePaths({ HOME: home }), home, folders.map(at).join(':'));
  function put(name: string) {
    mkdirSync(path.dirname(at(name)), { recursive: true });
    writeFileSync(at(name), name);
  }
  beforeEach(() => {
    home = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-home-')));
    put('.genie/controller/bin/genie');
  });
  afterEach(() => rmSync(home, { recursive: true }));

  it('links to the shim from a folder on PATH, also twice', () => {
    install('bin');
    assert.deepEqual(install('bin'), { link: at('bin/genie'), isOnPath: true, shadowedBy: undefined });
    assert.equal(readlinkSync(at('bin/genie')), at('.genie/controller/bin/genie'));
  });

  it('says when the shell will not find it', () => {
    put('npm/genie');
    assert.equal(install().isOnPath, false);
    assert.equal(install('npm', '.local/bin').shadowedBy, at('npm/genie'));
  });

  it("leaves another program's file or link alone, and replaces only a link to a home that is gone", () => {
    put('bin/genie');
    assert.throws(() => install('bin'), /left alone/);
    assert.equal(readFileSync(at('bin/genie'), 'utf8'), 'bin/genie');
    const relink = (target: string) => {
      rmSync(at('bin/genie'));
      symlinkSync(at(target), at('bin/genie'));
    };
    relink('unmounted/genie');
    assert.throws(() => install('bin'), /left alone/);
    relink('old/controller/bin/genie');
    assert.equal(install('bin').isOnPath, true);
  });
});
