import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ruleRootsOf } from '../../controller/agents/approvals/rule-roots';

describe('where paths in rules start', () => {
  it('is the top of the checkout, whichever folder an agent works in', () => {
    const root = mkdtempSync(path.join(tmpdir(), 'genie-roots-'));
    const [workspace, worktree] = [path.join(root, 'app'), path.join(root, 'worktree')];
    for (const folder of [worktree, path.join(worktree, 'secrets')]) {
      mkdirSync(folder);
      writeFileSync(path.join(folder, '.git'), 'gitdir: elsewhere');
    }
    assert.deepEqual(ruleRootsOf({ cwd: path.join(workspace, 'secrets'), workspace }), [workspace]);
    assert.deepEqual(ruleRootsOf({ cwd: path.join(worktree, 'secrets'), workspace }), [worktree, workspace]);
    rmSync(root, { recursive: true });
  });
});
