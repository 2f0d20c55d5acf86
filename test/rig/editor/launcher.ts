import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Page } from 'playwright-core';
import { shellQuote } from '../../../protocol/text';
import type { Sandbox } from '../sandbox';

export const WINDOW_SIZE = { width: 1280, height: 760 };

/** Keeps welcome pages and chat out of the way, and makes dialogs and terminals part of the DOM. */
const SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.colorTheme': 'Default Dark Modern',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'chat.disableAIFeatures': true,
  'terminal.integrated.gpuAcceleration': 'off',
  'terminal.integrated.initialHint': false,
  'window.dialogStyle': 'custom',
  'window.titleBarStyle': 'custom',
  'security.workspace.trust.startupPrompt': 'never',
  'remote.autoForwardPorts': false,
  'git.enabled': false,
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'extensions.autoCheckUpdates': false,
};

/** One kind of VS Code, with a profile and an environment from the sandbox. */
export interface Launcher {
  extensionsDir: string;
  install(vsix: string): Promise<void>;
  /** Opens a folder in Restricted Mode, as a user's first visit does. */
  open(folder: string): Promise<Page>;
  /** Runs a bundled suite in the extension host, on a folder, a .code-workspace file or nothing. */
  runSuite(suite: string, target?: string): Promise<void>;
  close(): Promise<void>;
}

export function makeProfile(box: Sandbox) {
  const userDataDir = box.makeFolder('editor');
  const extensionsDir = box.makeFolder('extensions');
  mkdirSync(path.join(userDataDir, 'User'), { recursive: true });
  writeFileSync(path.join(userDataDir, 'User/settings.json'), JSON.stringify(SETTINGS));
  // The editor takes its environment from a login shell, and /etc/profile may reset PATH.
  writeFileSync(path.join(box.home, '.profile'), `export PATH=${shellQuote(box.env.PATH!)}\n`);
  return { extensionsDir, args: [`--user-data-dir=${userDataDir}`, `--extensions-dir=${extensionsDir}`] };
}
