import { statSync } from 'node:fs';
import path from 'node:path';

/** Where an agent works. */
export interface RuleScope {
  cwd: string;
  workspace: string;
  options?: { checkouts?: string[] | undefined; forkOf?: { checkouts: string[] } | undefined };
}

/**
 * What relative paths in rules start from: the top of the agent's checkout, not its working folder, which
 * whoever spawns it can choose. In a worktree, the user's checkouts follow, for deny rules.
 */
export function ruleRootsOf({ cwd, workspace, options }: RuleScope): [string, ...string[]] {
  const [own, ...others] = rootsUpFrom(cwd, workspace);
  return [own, ...new Set([...others, ...(options?.checkouts ?? [])].filter((root) => root !== own))];
}

function rootsUpFrom(cwd: string, workspace: string): [string, ...string[]] {
  let top: string | undefined;
  for (let folder = cwd; folder !== workspace; folder = path.dirname(folder)) {
    if (folder === path.dirname(folder)) return [top ?? cwd, workspace];
    if (statSync(path.join(folder, '.git'), { throwIfNoEntry: false })?.isFile()) top = folder;
  }
  return top === undefined ? [workspace] : [top, workspace];
}
