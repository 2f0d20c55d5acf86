import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Placed } from '../../../protocol/hosts';
import { oneLine } from '../../../protocol/text';
import { note } from '../../ui/notify';
import { refuseIfRemote } from '../../wording/host';
import { withoutIcons } from '../../wording/inert';

const POSITION = /(?::(\d+)(?::(\d+))?|#L(\d+))$/;

/** Opens a file that an agent named, such as `src/a.ts:12`, from the first of the folders that has it. */
export async function openPath(
  named: string,
  folders: string[],
  owner: Placed | null | undefined,
): Promise<void> {
  refuseIfRemote(owner, oneLine(named, 80), 'Review Changes shows the changed files from here.');
  const [suffix = '', line, column = '1', anchor] = POSITION.exec(named) ?? [];
  const name = named.slice(0, named.length - suffix.length).replace(/^~(?=\/)/, homedir());
  const start = new vscode.Position(
    Math.max(0, Number(line ?? anchor ?? 1) - 1),
    Math.max(0, Number(column) - 1),
  );
  for (const file of folders.map((folder) => path.resolve(folder, name))) {
    if (!(await stat(file).catch(() => null))?.isFile()) continue;
    await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file), {
      selection: new vscode.Range(start, start),
    });
    return;
  }
  note(
    withoutIcons(`There is no file ${oneLine(name, 80)}. It may have been moved, or its worktree removed.`),
  );
}
