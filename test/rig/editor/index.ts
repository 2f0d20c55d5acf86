import { buildSync } from 'esbuild';
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { stdoutOf } from '../run';
import { PROJECT_ROOT, type Sandbox } from '../sandbox';
import { codeServer, hasCodeServer } from './code-server';
import { desktop } from './desktop';
import type { Outcome } from './host-runner';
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

/** Runs a mocha file inside the extension host, and fails with every failure in it. */
export async function runInHost(
  box: Sandbox,
  editor: Launcher,
  file: string,
  target?: string,
): Promise<void> {
  const name = path.basename(file, '.ts');
  const results = path.join(box.root, `${name}.json`);
  // Inside the project, so that it finds mocha and gets this extension's `vscode`.
  const outfile = path.join(PROJECT_ROOT, `.cache/host-suites/${name}.js`);
  buildSync({
    stdin: {
      resolveDir: __dirname,
      contents: `import { runSuite } from './host-runner';
        export const run = () => runSuite(() => require(${JSON.stringify(file)}), ${JSON.stringify(results)});`,
    },
    outfile,
    bundle: true,
    platform: 'node',
    external: ['vscode', 'mocha'],
    logLevel: 'error',
  });
  await editor.runSuite(outfile, target);
  const outcomes: Outcome[] = JSON.parse(readFileSync(results, 'utf8'));
  const report = outcomes.map(({ title, error }) => (error ? `✖ ${title}\n${error}` : `✔ ${title}`));
  assert.ok(outcomes.length > 0 && outcomes.every(({ error }) => !error), report.join('\n'));
}
