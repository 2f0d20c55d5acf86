import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { useSandbox } from '../rig';
import { startGitHub, type GitHub } from '../rig/github';
import { stdoutOf } from '../rig/run';

describe('the scripted GitHub', () => {
  const box = useSandbox({ emptyHome: true });
  let github: GitHub;
  before(async () => (github = await startGitHub(box, box.repo)));
  after(() => github.stop());

  const gh = async (...args: string[]) => stdoutOf(['gh', ...args], await box.run('gh', args)).trim();
  const view = async (which: string) =>
    JSON.parse(await gh('pr', 'view', which, '--json', 'url,state,number,headRefOid,statusCheckRollup'));

  it('takes a pull request from its push to its merge, through the real gh', async () => {
    box.git(['switch', '-qc', 'team/x']);
    writeFileSync(path.join(box.repo, 'new.txt'), 'new\n');
    box.git(['add', '-A']);
    box.git(['commit', '-qm', 'Add a file']);
    const head = box.git(['rev-parse', 'HEAD']);
    const create = ['pr', 'create', '--head', 'team/x', '--base', 'main', '--title', 'T', '--body', 'B'];
    await assert.rejects(gh(...create), /must be branches/);
    await assert.rejects(view('team/x'), /no pull requests found/);

    box.git(['push', '-q', 'origin', 'team/x']);
    const url = await gh(...create);
    await assert.rejects(gh(...create), /already exists/);
    await gh('pr', 'edit', url, '--body', 'Edited');
    assert.deepEqual(github.pullRequests, [
      {
        number: 1,
        url,
        title: 'T',
        body: 'Edited',
        head: 'team/x',
        base: 'main',
        state: 'OPEN',
        isDraft: false,
      },
    ]);
    const open = { url, state: 'OPEN', number: 1, headRefOid: head, statusCheckRollup: [] };
    assert.deepEqual(await view('team/x'), open);

    github.setChecks(1, [{ name: 'lint', conclusion: 'failure', summary: 'Two errors' }]);
    const [check] = (await view(url)).statusCheckRollup;
    assert.deepEqual([check.name, check.conclusion], ['lint', 'FAILURE']);
    const runs = JSON.parse(await gh('api', `repos/{owner}/{repo}/commits/${head}/check-runs`));
    assert.equal(runs.check_runs[0].output.summary, 'Two errors');

    github.merge(1);
    assert.equal((await view('team/x')).state, 'MERGED');
    box.git(['fetch', '-q', 'origin']);
    assert.equal(box.git(['show', 'origin/main:new.txt']), 'new');
  });
});
