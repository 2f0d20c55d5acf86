import path from 'node:path';
import type * as vscode from 'vscode';
import type { GeniePaths } from '../../protocol/paths';

/** The controller keeps the `genie` shim in `paths.bin` pointing at the current installation. */
export function putCliOnPath(variables: vscode.EnvironmentVariableCollection, paths: GeniePaths): void {
  // A login shell can reset PATH, so it is set again once shell integration runs.
  const options = { applyAtProcessCreation: true, applyAtShellIntegration: true };
  variables.description = 'Puts the `genie` command on PATH';
  variables.prepend('PATH', paths.bin + path.delimiter, options);
  variables.replace('GENIE_HOME', paths.home, options);
}
