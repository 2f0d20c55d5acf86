import * as vscode from 'vscode';
import { plural } from '../../protocol/text';
import type { Model } from '../model/model';
import { notify } from '../ui/notify';
import type { PendingComment, ReviewComments } from './comments';

/** Takes away the unsent comments of a team or an agent that is gone, and hands their text back in an untitled tab. */
export function returnOrphanedComments(comments: ReviewComments, model: Model): { dispose(): void } {
  // The model knows nothing of a repository that this window does not have open.
  const isOrphan = (comment: PendingComment): boolean =>
    model.workspaces.includes(comment.address.workspace) && !comments.hasOwner(comment);
  let isBusy = false;

  async function handBack(): Promise<void> {
    for (let orphans; (orphans = comments.all.filter(isOrphan)).length > 0;) {
      const content = orphans.map(textOf).join('\n');
      const document = await vscode.workspace.openTextDocument({ content, language: 'plaintext' });
      await vscode.window.showTextDocument(document, { preview: false, preserveFocus: true });
      await comments.remove(orphans);
      const names = [...new Set(orphans.map(({ address }) => address.name))].join(', ');
      notify(
        'warning',
        `${plural(orphans.length, 'comment')} for ${names} can no longer be sent. The text is in a new tab.`,
      );
    }
  }

  return model.onDidChange(() => {
    if (isBusy) return;
    isBusy = true;
    void handBack().finally(() => (isBusy = false));
  });
}

function textOf({ address, draft: { comment } }: PendingComment): string {
  const { file, line, endLine, text } = comment;
  return `For ${address.name}, ${file}:${line}${endLine > line ? `-${endLine}` : ''}\n${text}\n`;
}
