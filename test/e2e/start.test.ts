import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { PROJECT_ROOT, useSandbox, waitFor } from '../rig';
import { processesWithHome } from '../rig/processes';

const START = path.join(PROJECT_ROOT, 'scripts/start.mjs');

function demoRoot(output: string): string {
  return /throw-away home: (.+)/.exec(output)![1];
}

function assertCleanedUp(output: string): void {
  assert.equal(existsSync(demoRoot(output)), false);
  assert.deepEqual(processesWithHome(path.join(demoRoot(output), 'home')), []);
}

describe('npm start', () => {
  const sandbox = useSandbox();
  const editorCall = () => path.join(sandbox.root, 'editor-call');

  // It comes first on PATH, so that the tests never open a window of the developer's own VS Code.
  before(() => {
    sandbox.putScript('code', `printf '%s\\n' "$GENIE_HOME" "$@" > '${editorCall()}'`);
  });

  it('plays the demo to its end without a terminal, and leaves nothing behind', async () => {
    const { code, stdout, stderr } = await sandbox.run(process.execPath, [START]);
    assert.equal(code, 0, stdout + stderr);
    for (const seen of [
      /scripted model/,
      /engineer-1 .* needs-you/,
      /FAIL 4 people/,
      /You changed existing tests, or what runs them: check\.mjs/,
      /node check\.mjs +failed before, passes now\n/,
      /= 90\.00' +passed before too/,
      /Final check on \w+: 4 commands passed/,
      /FIX-FIRST/,
      /= 110\.00/,
      /OpenCode: group 2; Gemini CLI: reviewer/,
      /two files\. They are back/,
    ]) {
      assert.match(stdout, seen);
    }
    const [genieHome, ...args] = readFileSync(editorCall(), 'utf8').trimEnd().split('\n');
    assert.equal(genieHome, path.join(demoRoot(stdout), 'home/.genie'));
    assert.ok(args.includes(`--extensionDevelopmentPath=${PROJECT_ROOT}`));
    assertCleanedUp(stdout);
    assert.equal(existsSync(sandbox.paths.log), false, "a controller ran in the user's own home");
  }).timeout(400_000);

  it('cleans up after Ctrl-C', async () => {
    const { child, output, result } = sandbox.start(process.execPath, [START]);
    await waitFor('an agent to run', () => output.stdout.includes('created'), {
      explain: () => output.stdout + output.stderr,
    });
    child.kill('SIGINT');
    assert.equal((await result).code, 130);
    assertCleanedUp(output.stdout);
  });

  it("runs a genie command in the caller's folder, with its output and exit code", async () => {
    const asNpmDoes = { cwd: PROJECT_ROOT, env: { INIT_CWD: sandbox.repo } };
    const trust = await sandbox.run(process.execPath, [START, 'trust', '--json'], asNpmDoes);
    assert.equal(JSON.parse(trust.stdout).workspace, sandbox.repo);
    assert.equal((await sandbox.run(process.execPath, [START, 'ls', '--nonsense'], asNpmDoes)).code, 2);
  });
});
