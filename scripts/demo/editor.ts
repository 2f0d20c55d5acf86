import { homedir } from 'node:os';
import path from 'node:path';
import { PROJECT_ROOT, type Sandbox } from '../../test/rig';
import { which } from '../setup/programs.mjs';

const DESKTOP =
  /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_(RUNTIME_DIR|SESSION_TYPE)|DBUS_SESSION_BUS_ADDRESS)$/;

/** Opens the extension on the demo if `code` is on PATH, and returns a line that says how it went. */
export async function openEditor(sandbox: Sandbox): Promise<string> {
  const code = which('code');
  if (!code) return "With VS Code's 'code' command on PATH, the demo also opens the extension.";
  const desktop = Object.entries(process.env).filter(([name]) => DESKTOP.test(name));
  const args = [
    // Its own data folder makes it a separate instance, which takes on the demo's environment.
    `--user-data-dir=${sandbox.makeFolder('code')}`,
    `--extensions-dir=${sandbox.makeFolder('extensions')}`,
    `--extensionDevelopmentPath=${PROJECT_ROOT}`,
    '--disable-workspace-trust',
    '--skip-welcome',
    '--use-inmemory-secretstorage',
    sandbox.repo,
  ];
  const env = { XAUTHORITY: path.join(homedir(), '.Xauthority'), ...Object.fromEntries(desktop) };
  const { result } = sandbox.start(code, args, { env });
  // A launcher that stays in the foreground has opened its window too.
  const stillRunning = new Promise<undefined>((resolve) => setTimeout(resolve, 3000).unref());
  const exit = await Promise.race([result, stillRunning]).catch((error) => ({
    code: 1,
    stderr: String(error),
  }));
  if (exit?.code) return `VS Code did not open, so the demo runs here alone. ${exit.stderr.trim()}`;
  return 'VS Code is opening on the demo. Click the Genie icon in its activity bar to follow along.';
}
