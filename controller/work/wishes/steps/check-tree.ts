import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { hasBuildOutput } from '../../../system/git/local-files';
import { unlockWorktree } from '../../../system/git/locks';
import type { Git } from '../../../system/git/run';
import { keepingSetup } from '../../../system/git/setup-aside';
import { tracesInSubmodules, undoInSubmodules } from '../../../system/git/submodules/traces';
import { ownGitFolderOf } from '../../../system/git/workspace';
import { readJson, replaceFile } from '../../../support/files';

/**
 * Restores the checkout in which validations run to how its set-up left it. What one run builds, ignored or
 * not, must not affect the next; what was copied in or installed must stay.
 */
export class CheckTree {
  private constructor(
    private readonly git: Git,
    /**
     * A file that lists the untracked paths before a run. It is on disk so that a killed controller's
     * leftovers are removed too.
     */
    private readonly record: string,
    /** A file that names the tree on which the set-up last ran. */
    private readonly builtFrom: string,
  ) {}

  static async open(git: Git): Promise<CheckTree> {
    const folder = await ownGitFolderOf(git);
    const tree = new CheckTree(
      git,
      path.join(folder, 'genie-before-validation'),
      path.join(folder, 'genie-built-from'),
    );
    if (!existsSync(tree.builtFrom)) replaceFile(tree.builtFrom, JSON.stringify(await tree.id()));
    await unlockWorktree(git);
    await tree.removeLeftovers();
    return tree;
  }

  /** A forced checkout, on a detached HEAD, that keeps what the set-up did to tracked files. */
  async moveTo(commit: string): Promise<void> {
    await keepingSetup(this.git, commit, () =>
      this.git.run(['checkout', '--quiet', '--force', '--detach', commit]),
    );
  }

  /** The tree of HEAD. */
  id(): Promise<string> {
    return this.git.run(['rev-parse', 'HEAD^{tree}']);
  }

  /**
   * Calls `refresh` to update the set-up. `isStale` says that its build output is from other code,
   * which could make a check pass.
   */
  async setUp(refresh: (isStale: boolean) => Promise<void>): Promise<void> {
    const id = await this.id();
    await refresh(readJson(this.builtFrom) !== id && (await hasBuildOutput(this.git)));
    replaceFile(this.builtFrom, JSON.stringify(id));
  }

  async withoutTrace<T>(run: () => Promise<T>): Promise<T> {
    const before = [...(await this.untracked()), ...(await tracesInSubmodules(this.git))];
    replaceFile(this.record, JSON.stringify(before));
    try {
      return await run();
    } finally {
      // A validation that ran out of time may have been ended in the midst of a git command.
      await unlockWorktree(this.git);
      await keepingSetup(this.git, 'HEAD', () => this.git.run(['reset', '--quiet', '--hard']));
      await this.removeLeftovers();
    }
  }

  private async removeLeftovers(): Promise<void> {
    const before = z.array(z.string()).safeParse(readJson(this.record)).data;
    if (!before) return;
    const kept = new Set(before);
    for (const entry of await this.untracked()) {
      if (!kept.has(entry)) rmSync(path.join(this.git.cwd, entry), { recursive: true, force: true });
    }
    await undoInSubmodules(this.git, kept);
    rmSync(this.record);
  }

  private untracked(): Promise<string[]> {
    return this.git.list(['ls-files', '--others', '--directory', '-z']);
  }
}
