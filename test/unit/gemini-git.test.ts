import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { withGitRestored } from '../../controller/providers/acp/gemini-git';

describe("git in a command of Gemini CLI's", () => {
  let folder: string;
  before(() => (folder = mkdtempSync(path.join(tmpdir(), 'genie-gemini-'))));
  after(() => rmSync(folder, { recursive: true }));

  it("has the user's hooks, system settings and start-up file, and keeps the other overrides", () => {
    const env = { GIT_CONFIG_SYSTEM: path.join(folder, "it's"), BASH_ENV: path.join(folder, 'own.sh') };
    writeFileSync(env.GIT_CONFIG_SYSTEM, '[core]\nhooksPath = /hooks\npager = less\n');
    writeFileSync(env.BASH_ENV, 'OWN=read\n');
    const setup = withGitRestored({ args: [], files: {} }, { env, folder });
    for (const [name, text] of Object.entries(setup.files)) writeFileSync(path.join(folder, name), text);
    const overrides = {
      GIT_CONFIG_SYSTEM: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_COUNT: '2',
      GIT_CONFIG_KEY_0: 'core.hooksPath',
      GIT_CONFIG_VALUE_0: '',
      GIT_CONFIG_KEY_1: 'core.pager',
      GIT_CONFIG_VALUE_1: 'cat',
    };
    const command = 'git config core.hooksPath; git config core.pager; echo "$OWN $BASH_ENV"';
    const output = execFileSync('bash', ['--norc', '-c', command], {
      cwd: folder,
      env: { PATH: process.env.PATH, HOME: folder, ...overrides, ...setup.env },
      encoding: 'utf8',
    });
    assert.equal(output, `/hooks\ncat\nread ${env.BASH_ENV}\n`);
  });
});
