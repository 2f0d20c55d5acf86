import assert from 'node:assert/strict';
import { mayHoldLock } from '../../controller/system/git/locks';

describe('who may hold a lock of git', () => {
  const may = (command: string, folder: string | null = '/app/src') =>
    mayHoldLock({ command: () => command, folder: () => folder }, ['/app']);

  it('is any git at work in the repository, or in a folder that is not known', () => {
    for (const command of [
      'git commit -m log',
      'git -c core.pager=log merge show',
      '/usr/lib/git-core/git gc --auto',
      'git-receive-pack .',
      '/Applications/Some Client.app/bin/git add .',
    ]) {
      assert.deepEqual(
        [may(command), may(command, null), may(command, '/apple')],
        [true, true, false],
        command,
      );
    }
  });

  it('is no other program, and no git that only reads', () => {
    for (const command of [
      '',
      'gitk',
      'claude --allowedTools git commit',
      'git log -p',
      '/usr/bin/git -c color.ui=false --no-pager cat-file --batch',
      '/usr/lib/git-core/git fsmonitor--daemon run',
      'git-credential-cache--daemon socket',
    ]) {
      assert.equal(may(command), false, command);
    }
  });
});
