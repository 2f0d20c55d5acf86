import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { done, gate, useSandbox, waitFor, waitForStatus, writeFile, writeWish } from '../rig';

describe("a second done, while the team's branch moves to the first", function () {
  this.timeout(200_000);
  const box = useSandbox();

  it('is not taken for work that changed nothing', async () => {
    const signals = box.makeFolder('signals');
    box.writeSettings({ sandbox: { write: [signals] } });
    const hold = `case $PWD in */twice) touch ${signals}/moved; until [ -e ${signals}/go ]; do sleep 0.1; done ;; esac`;
    writeFileSync(path.join(box.repo, '.git/hooks/post-merge'), `#!/bin/sh\n${hold}\n`, { mode: 0o755 });
    writeWish(box.repo, 'twice', [{ validation: 'test -f first' }]);
    box.model.on('is group 1 of the wish', writeFile('first', '1\n'), done());
    box.model.on(/you changed nothing/, done());
    box.model.on(/Review commit/, gate());
    await box.json(['team', 'create', 'twice', '--wish', 'twice', '--trust']);

    await waitFor('the branch to move', () => existsSync(path.join(signals, 'moved')));
    await box.json(['done', '1', '--team', 'twice']);
    writeFileSync(path.join(signals, 'go'), '');

    const { groups, reason } = await waitForStatus(box, 'twice', ({ groups }) =>
      ['merged', 'blocked'].includes(groups[0]!.state),
    );
    assert.equal(groups[0]!.state, 'merged', reason ?? '');
    assert.equal(box.git(['show', 'team/twice:first']), '1');
  });
});
