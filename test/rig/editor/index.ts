import path from 'node:path';
import { stdoutOf } from '../run';
import { PROJECT_ROOT, type Sandbox } from '../sandbox';
import { codeServer, hasCodeServer } from './code-server';
import { desktop } from './desktop';
import type { Launcher } from './launcher';

export type { Launcher };
export { Workbench } from './workbench';

/** The code-server that set-up installed; without one, or with `GENIE_TEST_EDITOR=desktop`, a download. */
export async function launcherFor(box: Sandbox): Promise<Launcher> {
  if (hasCodeServer() && process.env.GENIE_TEST_EDITOR !== 'desktop') return codeServer(box);
  try {
    return await desktop(box);
  } catch (cause) {
    const remedy = 'Install micromamba and run `npm test`, which then gets code-server.';
    throw new Error(`The editor tests need VS Code, and the download failed. ${remedy}`, { cause });
  }
}

export async function packageExtension(box: Sandbox): Promise<string> {
  const vsix = path.join(box.root, 'genie-teams.vsix');
  const args = ['scripts/package.mjs', '--out', vsix];
  stdoutOf(['node', ...args], await box.run(process.execPath, args, { cwd: PROJECT_ROOT }));
  return vsix;
}
