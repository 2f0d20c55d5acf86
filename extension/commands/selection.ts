import path from 'node:path';
import * as vscode from 'vscode';
import type { AgentView } from '../../protocol/agents';
import { quoted } from '../../protocol/text';
import { addressOf, SCHEME } from '../review/address';
import { notify } from '../ui/notify';
import type { Run } from './command';
import { writeAndSend } from './drafts';
import { reportDelivery } from './messages';
import { pickRecipient } from './recipients';

const TITLE = 'Send Selection';

export const sendSelection: Run = async (genie, target) => {
  const editor = vscode.window.activeTextEditor;
  if (!editor) {
    notify('info', 'Open a file in an editor first.');
    return;
  }
  // Taken now: the selection can change while the user picks.
  const { document } = editor;
  const chosen = editor.selections.filter(({ isEmpty }) => !isEmpty);
  const ranges: vscode.Range[] =
    chosen.length > 0 ? chosen : [document.lineAt(editor.selection.active).range];
  const parts = ranges.map((range) => ({ lines: linesOf(range), text: document.getText(range) }));
  const agent = await pickRecipient(genie, target, TITLE, ({ provider }) => provider !== 'shell');
  if (!agent) return;

  const place = placeOf(document, agent);
  const excerpts = parts.map(({ lines, text }) => {
    const where = `${place}:${lines}${document.isDirty ? ' (not saved)' : ''}`;
    // On an empty line, the cursor only points at a place.
    return text.trim() === ''
      ? where
      : `${where}\n${quoted(text.replace(/\r?\n$/, ''), document.languageId)}`;
  });
  const box = {
    title: `${TITLE} to ${agent.name}`,
    placeHolder: `What should ${agent.name} do with it? (optional)`,
    prompt: `${path.basename(place)}:${parts.map(({ lines }) => lines).join(', ')}`,
    isBeside: true,
  };
  const sent = await writeAndSend(genie, `selection ${agent.id} ${excerpts.join()}`, box, (note, requestId) =>
    genie.connection.from(agent.workspace)('messages/send', {
      requestId,
      to: agent.id,
      text: [note.trim(), ...excerpts].filter(Boolean).join('\n\n'),
    }),
  );
  if (sent) await reportDelivery(genie, agent, sent);
};

/** A selection of whole lines ends at the start of the next. */
export function linesIn({ start, end }: vscode.Range): vscode.Range {
  return new vscode.Range(start.line, 0, Math.max(start.line, end.line - Number(end.character === 0)), 0);
}

function linesOf(range: vscode.Range): string {
  const { start, end } = linesIn(range);
  return end.line > start.line ? `${start.line + 1}-${end.line + 1}` : String(start.line + 1);
}

/** From the repository's top, so that an agent in a worktree goes to its own copy and not to the user's. */
function placeOf({ uri, fileName }: vscode.TextDocument, { cwd, workspace, team }: AgentView): string {
  if (uri.scheme === SCHEME) return addressOf(uri).path;
  const top = [cwd, ...(team === null ? [] : [workspace])].find((folder) =>
    fileName.startsWith(folder + path.sep),
  );
  return top === undefined ? fileName : path.relative(top, fileName);
}
