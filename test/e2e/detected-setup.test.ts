import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { findProgram } from '../../controller/support/programs';
import {
  commitFiles,
  done,
  needsSandbox,
  say,
  told,
  useSandbox,
  verdict,
  waitForEnd,
  writeFile,
  writeFiles,
  writeWish,
} from '../rig';
import { useRegistry } from '../rig/registry';

describe('a first wish, with no teams.setup', () => {
  needsSandbox();
  const registry = useRegistry();
  const box = useSandbox();

  it('gets its packages from the real npm and pip, and commits none of that', async () => {
    symlinkSync(findProgram('npm', process.env.PATH)!, path.join(box.bin, 'npm'));
    const wheels = box.makeFolder('wheels');
    writeFiles(wheels, {
      'thrice.py': 'def of(n): return n * 3\n',
      'thrice-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: thrice\nVersion: 1\n',
      'thrice-1.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      'thrice-1.dist-info/RECORD': '',
    });
    const pack = ['-m', 'zipfile', '-c', 'thrice-1-py3-none-any.whl', 'thrice.py', 'thrice-1.dist-info'];
    await box.run('python3', pack, { cwd: wheels });
    writeFiles(box.home, {
      '.npmrc': `registry=${registry.url}\naudit=false\n`,
      '.config/pip/pip.conf': `[global]\nno-index = true\nfind-links = ${wheels}\n`,
    });
    // Nothing is ignored, so only genie keeps the installation out of the commits.
    commitFiles(box, box.repo, {
      'package.json': JSON.stringify({ dependencies: { twice: '1.0.0' } }),
      'requirements.txt': 'thrice\n',
    });
    writeWish(box.repo, 'use', [{ checks: ['node use.js', 'python3 use.py'] }]);
    box.model.on(
      told('a', 'engineer', /./),
      writeFile('use.js', "require('twice')(1);\n"),
      writeFile('use.py', 'import thrice\n'),
      done(),
      say('Done.'),
    );
    box.model.on(told('a', 'reviewer', /./), verdict('SHIP'), say('Reviewed.'));

    const untrusted = await box.genie(['team', 'create', 'early', '--no-spawn']);
    assert.match(untrusted.stderr, /waits for your trust: npm install --no-package-lock/);
    assert.deepEqual(registry.asked, []);

    const { code, stderr } = await box.genie(['team', 'create', 'a', '--wish', 'use', '--trust']);
    assert.equal(code, 0, stderr);
    assert.match(stderr, /package.json \(detected\) +teams.setup = npm install.*\n.*pip install -r/);
    const status = await waitForEnd(box, 'a');
    assert.equal(status.phase, 'done', JSON.stringify(status));
    assert.equal(box.git(['diff', '--name-only', 'main', 'team/a']), 'use.js\nuse.py');
  });

  it('names the way out when the install fails', async () => {
    const cwd = box.makeRepo('broken');
    commitFiles(box, cwd, { 'package.json': JSON.stringify({ dependencies: { absent: '1.0.0' } }) });
    const failed = await box.genie(['team', 'create', 'b', '--no-spawn', '--trust'], { cwd });
    assert.match(failed.stderr, /Genie detected it as: npm install[^]*genie trust --no-setup[^]*404/);
    await box.json(['trust', '--no-setup'], { cwd });
    assert.deepEqual((await box.json(['team', 'create', 'b', '--no-spawn'], { cwd })).warnings, []);
  });
});
