import {
  downloadAndUnzipVSCode,
  resolveCliPathFromVSCodeExecutablePath,
  runTests,
} from '@vscode/test-electron';
import path from 'node:path';
import { _electron as electron, type ElectronApplication } from 'playwright-core';
import { stdoutOf } from '../run';
import { PROJECT_ROOT, type Sandbox } from '../sandbox';
import { makeProfile, WINDOW_SIZE, type Launcher } from './launcher';

const VERSION = '1.114.0';
const DISPLAY_VARIABLES = ['DISPLAY', 'XAUTHORITY', 'WAYLAND_DISPLAY', 'XDG_RUNTIME_DIR'];
/** A throw-away HOME has no keychain. */
const FLAGS = ['--no-sandbox', '--use-inmemory-secretstorage'];

/** A downloaded desktop VS Code. On Linux it needs a display, such as `xvfb-run` gives. */
export async function desktop(box: Sandbox): Promise<Launcher> {
  const executablePath = await downloadAndUnzipVSCode({
    version: VERSION,
    cachePath: path.join(PROJECT_ROOT, '.vscode-test'),
  });
  const profile = makeProfile(box);
  const display = Object.entries(process.env).filter(([name]) => DISPLAY_VARIABLES.includes(name));
  const env = { ...box.env, ...Object.fromEntries(display) } as Record<string, string>;
  let app: ElectronApplication | undefined;

  return {
    extensionsDir: profile.extensionsDir,

    async install(vsix) {
      const args = [...profile.args, '--install-extension', vsix];
      stdoutOf(
        ['code', ...args],
        await box.run(resolveCliPathFromVSCodeExecutablePath(executablePath), args),
      );
    },

    async open(folder) {
      app = await electron.launch({ executablePath, env, args: [...FLAGS, ...profile.args, folder] });
      const page = await app.firstWindow();
      await page.setViewportSize(WINDOW_SIZE);
      return page;
    },

    async runSuite(suite, target) {
      // runTests adds this process's environment, except where a variable is set to undefined.
      const hidden = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
      await runTests({
        vscodeExecutablePath: executablePath,
        extensionDevelopmentPath: PROJECT_ROOT,
        extensionTestsPath: suite,
        extensionTestsEnv: { ...hidden, ...env },
        launchArgs: [target ?? '--new-window', ...FLAGS, ...profile.args],
      });
    },

    async close() {
      await app?.close();
    },
  };
}
