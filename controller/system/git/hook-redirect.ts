import { existsSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { commonFolderOf } from './checkouts';
import { withConfig } from './programs';

/** Settings for the repository's worktrees, in a folder that no sandbox can write. Only genie's commands and agents read them. */
export const REDIRECT_FILE = 'info/genie-hooks';

/**
 * The variables for git in a worktree of the workspace. A path such as `.git/hooks` or `../hooks` leads nowhere from a
 * worktree, and git has no file for one worktree's settings unless the user has turned that on.
 */
export function hookVariables(workspace: string, env: NodeJS.ProcessEnv = {}): Record<string, string> {
  const common = canonical(commonFolderOf(workspace));
  const file = path.join(common, REDIRECT_FILE);
  if (!existsSync(file)) return {};
  const pattern = `${common.replace(/[\\*?[]/g, '\\$&').replaceAll('=', '?')}/worktrees/`;
  const { GIT_CONFIG_PARAMETERS = '' } = withConfig(env, [[`includeIf.gitdir:${pattern}.path`, file]]);
  return { GIT_CONFIG_PARAMETERS };
}
