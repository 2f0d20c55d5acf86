import { existsSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { canonical, type GeniePaths } from '../../protocol/paths';
import { isWithin, readJson, replaceJsonIfChanged } from '../support/files';
import { branchIn, checkoutTop, commonFolderOf, isBare, linkedWorktrees } from '../system/git/checkouts';
import { linkedGitFolder } from '../system/git/linked';

const recordSchema = z.record(z.string(), z.string()).catch({});

/**
 * The user's own checkouts of a workspace, as opposed to those that agents write. A bare repository has no main
 * checkout, so one of its worktrees stands in. That choice is kept, so that no worktree which an agent adds takes over.
 */
export class Checkouts {
  /** A file and no row, because deny rules must hold without a controller or a database. */
  private readonly file: string;
  private chosen: Record<string, string> | undefined;

  constructor(private readonly paths: GeniePaths) {
    this.file = path.join(paths.controller, 'main-checkouts.json');
  }

  /** Where the repository's settings, roles and local files are. The workspace itself if it has no checkout. */
  mainOf(workspace: string): string {
    if (!isBare(workspace)) return workspace;
    return this.chosenFor(workspace) ?? this.bestOf(workspace, null) ?? workspace;
  }

  /** The user's linked worktree of this workspace that `folder` is in. */
  linkedAround(workspace: string, folder: string): string | null {
    const top = checkoutTop(canonical(folder));
    if (top === null || top === workspace || this.isAgents(top)) return null;
    return linkedGitFolder(top, commonFolderOf(workspace)) === null ? null : top;
  }

  /** The user's checkouts as seen from `folder`: the one that it is in, then the main one. */
  seenFrom(workspace: string, folder: string): [string, ...string[]] {
    const [here, main] = [this.linkedAround(workspace, folder), this.mainOf(workspace)];
    return here === null || here === main ? [main] : [here, main];
  }

  /** Call it when a person runs genie in `folder`. Only their visit to the default branch changes an earlier choice. */
  noteVisit(workspace: string, folder: string): void {
    if (!isBare(workspace)) return;
    const [here, earlier] = [this.linkedAround(workspace, folder), this.chosenFor(workspace)];
    const isBetter = earlier && here && isOnDefault(workspace, here) && !isOnDefault(workspace, earlier);
    const main = isBetter ? here : (earlier ?? this.bestOf(workspace, here));
    if (main === undefined || main === earlier) return;
    this.chosen = { ...this.chosen, [workspace]: main };
    replaceJsonIfChanged(this.file, this.chosen);
  }

  private chosenFor(workspace: string): string | undefined {
    const main = (this.chosen ??= recordSchema.parse(readJson(this.file)))[workspace];
    return main !== undefined && linkedGitFolder(main, commonFolderOf(workspace)) !== null ? main : undefined;
  }

  /** Of the worktrees that a person was not seen in, only those beside or inside the repository count. */
  private bestOf(workspace: string, visited: string | null): string | undefined {
    const common = commonFolderOf(workspace);
    const all = linkedWorktrees(common);
    const near = all.filter(
      (top) =>
        (isWithin(workspace, top) || (common === workspace && isWithin(path.dirname(workspace), top))) &&
        !all.some((other) => other !== top && isWithin(other, top)) &&
        !this.isAgents(top),
    );
    const candidates = visited === null ? near : [visited, ...near];
    return (
      candidates.find((top) => isOnDefault(workspace, top)) ??
      candidates.find((top) => path.basename(top) === branchIn(common)) ??
      candidates[0]
    );
  }

  /** A team's worktree, also that of another GENIE_HOME. */
  private isAgents(top: string): boolean {
    const holder = path.resolve(top, '../..');
    const isOfOtherHome =
      path.basename(holder) === path.basename(this.paths.worktrees) &&
      existsSync(path.join(holder, '..', path.relative(this.paths.home, this.paths.log)));
    return isOfOtherHome || isWithin(canonical(this.paths.worktrees), top);
  }
}

function isOnDefault(workspace: string, top: string): boolean {
  const common = commonFolderOf(workspace);
  const own = linkedGitFolder(top, common);
  return own !== null && branchIn(own) === branchIn(common);
}
