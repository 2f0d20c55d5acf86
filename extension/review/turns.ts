import path from 'node:path';
import * as vscode from 'vscode';
import type { AgentView } from '../../protocol/agents';
import type { CheckpointView } from '../../protocol/checkpoints';
import type { ChangedFile } from '../../protocol/review';
import { oneLine } from '../../protocol/text';
import type { Connection } from '../connection/connection';
import { showChanges } from './changes';

const SCHEME = 'genie-turn';
const PROMPT_WIDTH = 30;

/** One side of one file of one turn. It is all in the document's URI, so a tab needs nothing else after a reload. */
interface Address {
  workspace: string;
  agent: string;
  turn: string;
  path: string;
  side: 'before' | 'after';
}

type Owner = Pick<AgentView, 'id' | 'workspace'>;

export function provideTurnDocuments(connection: Connection): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent({ query }) {
      const { workspace, side, ...file } = JSON.parse(query) as Address;
      return (await connection.from(workspace)('checkpoints/file', file))[side];
    },
  });
}

/** Opens a file as it was before the turn, against how that left it. */
export async function showTurnFile(owner: Owner, turn: string, file: ChangedFile): Promise<void> {
  const effect = file.change === 'modified' ? 'before ↔ after the turn' : `${file.change} in the turn`;
  const title = `${oneLine(path.basename(file.path), 80)} (${effect})`;
  await vscode.commands.executeCommand('vscode.diff', ...sidesOf(owner, turn, file), title);
}

export function showTurn(owner: Owner, { id, prompt, changes }: CheckpointView): Promise<void> {
  const title = `Turn ${id.slice(0, 4)}: ${oneLine(prompt, PROMPT_WIDTH)}`;
  return showChanges(
    title,
    changes,
    (file) => sidesOf(owner, id, file),
    `Its checkpoint is ${id.slice(0, 8)}.`,
  );
}

/** The URI's path is the file's own, which gives it its language and its label. */
function sidesOf({ id, workspace }: Owner, turn: string, file: ChangedFile): [vscode.Uri, vscode.Uri] {
  const uriOf = (side: Address['side'], name: string): vscode.Uri => {
    const address: Address = { workspace, agent: id, turn, path: name, side };
    return vscode.Uri.from({
      scheme: SCHEME,
      path: path.posix.join('/', name),
      query: JSON.stringify(address),
    });
  };
  return [uriOf('before', file.basePath), uriOf('after', file.path)];
}
