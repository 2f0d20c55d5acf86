import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { commitFiles, converse, needsSandbox, PROVIDERS, shell, useSandbox, writeFiles } from '../rig';

/** Backs the changes up as lint-staged does. */
const PRE_COMMIT = `#!/bin/sh
[ -z "$BACK_UP" ] || { git stash store -m backup "$(git stash create)" && git stash drop -q; }
`;

for (const provider of PROVIDERS) {
  describe(`git in the sandbox of ${provider}`, () => {
    needsSandbox();
    const box = useSandbox();
    let turns = 0;

    /** What the agent's command printed. */
    async function run(command: string): Promise<string> {
      const text = `Turn ${++turns}.`;
      box.model.on(text, shell(command));
      await converse(box, 'a', text);
      return box.model.requestsFor(text).at(-1)!.toolResults.at(-1)!.text.trim();
    }

    before(async () => {
      commitFiles(box, box.repo, { shared: 'start\n' });
      for (const [branch, files] of Object.entries({
        picked: { picked: 'x\n' },
        merged: { merged: 'x\n' },
        clashing: { shared: 'theirs\n' },
      })) {
        box.git(['checkout', '-qb', branch, 'main']);
        commitFiles(box, box.repo, files, branch);
      }
      box.git(['checkout', '-q', 'main']);
      writeFiles(box.repo, { 'README.md': "The user's draft\n" });
      box.git(['stash']);
      box.git(['config', 'hooks.installed', 'yes']);
      writeFileSync(path.join(box.repo, '.git/hooks/pre-commit'), PRE_COMMIT, { mode: 0o755 });
      await box.json(['spawn', 'a', '--provider', provider, '--worktree', '--sandbox']);
      await box.waitForAgent('a', { activity: 'idle' });
    });

    it('finishes a cherry-pick and a revert, so that a merge can follow', async () => {
      const printed = await run(
        '{ git cherry-pick picked && git revert --no-edit HEAD && git merge merged -m Merged; } >/dev/null && git status',
      );
      assert.equal(printed, 'On branch team/a\nnothing to commit, working tree clean');
    });

    it('gives up a cherry-pick, and finishes a rebase, after a conflict', async () => {
      const printed = await run(
        `echo ours > shared; git commit -qam Ours; git cherry-pick clashing; git cherry-pick --abort && git rebase clashing
echo both > shared; git add shared; GIT_EDITOR=true git rebase --continue && git status`,
      );
      assert.match(printed, /On branch team\/a\nnothing to commit, working tree clean$/);
      assert.equal(box.git(['log', '-1', '--format=%s', 'team/a']), 'Ours');
    });

    it("has a stash of its own, also in a hook, and never gets the user's", async () => {
      const printed = await run(
        'echo mine > shared; git stash -q; cat shared; git stash pop -q; BACK_UP=1 git commit -qam Mine; git status -s; cat shared',
      );
      assert.equal(printed, 'both\nmine');
      assert.equal(box.git(['show', '--name-only', '--format=%s', 'team/a']), 'Mine\n\nshared');
      assert.equal(box.git(['stash', 'list']).split('\n').length, 1);
    });

    it('reads its own stash by that name', async () => {
      const printed = await run(
        "echo kept > shared; git stash -q; git show 'stash@{0}:shared'; git diff --name-only HEAD stash; git stash drop -q",
      );
      assert.equal(printed, 'kept\nshared');
    });

    it('stashes and cleans new files beside the folders that the sandbox closes', async () => {
      const printed = await run(
        'touch new; git stash -uq && test ! -e new && git stash pop >/dev/null && git clean -fd && git status -s',
      );
      assert.equal(printed, 'Removing new');
    });

    it("does not stash the user's changes in the main checkout", async () => {
      writeFiles(box.repo, { shared: 'unsaved\n' });
      box.model.on('Tidy up', shell('git stash'));
      await box.json(['spawn', 'b', '--provider', provider, '--sandbox']);
      await box.waitForAgent('b', { activity: 'idle' });
      await converse(box, 'b', 'Tidy up');
      assert.equal(box.git(['status', '--porcelain']), ' M shared');
    });

    it('lets an install script set what is set already, and nothing else', async () => {
      const printed = await run(
        `sh -c 'git config hooks.installed yes' && echo same; git config hooks.installed no 2>/dev/null || echo refused`,
      );
      assert.equal(printed, 'same\nrefused');
    });
  });
}
