import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import type { Genie } from '../../../extension/genie';
import type { Row } from '../../../extension/views/live-tree';
import { waitFor } from '../../rig/wait';

export const extension = vscode.extensions.getExtension<Genie>('genie-teams.genie-teams')!;

export async function connected(): Promise<Genie> {
  const genie = await extension.activate();
  await waitFor('the first snapshot', () => genie.feed.state.kind === 'connected');
  return genie;
}

/** Runs the CLI through the shim that terminals get. */
export async function cli(cwd: string, ...args: string[]): Promise<any> {
  const shim = path.join(extension.exports.paths.bin, 'genie');
  const { stdout } = await promisify(execFile)(shim, [...args, '--json'], { cwd }).catch((error) => {
    throw new Error(error.message + error.stdout);
  });
  return JSON.parse(stdout);
}

/** The tree's labels, indented by depth. */
export function outline(row?: Row): string[] {
  return extension.exports.teamsView.tree
    .getChildren(row)
    .flatMap((child) => [`${child.node.render().label}`, ...outline(child).map((line) => `  ${line}`)]);
}

export function waitForOutline(...lines: string[]): Promise<unknown> {
  return waitFor(`the tree to be ${lines.join('|')}`, () => outline().join('|') === lines.join('|'), {
    explain: () => outline().join('\n'),
  });
}
