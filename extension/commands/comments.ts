import * as vscode from 'vscode';
import { GenieError } from '../../protocol/errors';
import { plural } from '../../protocol/text';
import type { Genie } from '../genie';
import { addressOf, keyOf, SCHEME } from '../review/address';
import { COMMENT_HINT, PendingComment } from '../review/comments';
import { agrees, confirm, notify, withProgress } from '../ui/notify';
import type { Run } from './command';
import { writeAndSend } from './drafts';
import { reportDelivery } from './messages';
import { pickOne } from './pick-one';
import { linesIn } from './selection';

const REVIEW = { title: 'Review Changes', command: 'genie.reviewChanges' };

export const addComment: Run = async ({ comments }, target) => {
  if (isReply(target)) await comments.add(target);
};

/** VS Code's own command for this does not reach into a diff of several files. */
export const commentOnLines: Run = async (genie) => {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== SCHEME) {
    notify('info', 'Put the cursor on a line of a review first.', REVIEW);
    return;
  }
  const range = linesIn(editor.selection);
  const box = { title: 'Comment on Lines', placeHolder: COMMENT_HINT, button: 'Add Comment', isBeside: true };
  const { uri } = editor.document;
  await writeAndSend(genie, `comment ${uri.toString()} ${range.start.line}`, box, async (text) => {
    if (text.trim()) await genie.comments.addAt(uri, range, text);
    return true;
  });
};

export const addAndSend: Run = async (genie, target) => {
  if (isReply(target))
    await vscode.commands.executeCommand('genie.sendComments', await genie.comments.add(target));
};

export const editComment = onComment((_genie, comment) => comment.show(vscode.CommentMode.Editing));
export const cancelEdit = onComment((_genie, comment) => comment.show(vscode.CommentMode.Preview));
export const saveComment = onComment(({ comments }, comment) => comments.save(comment));
export const deleteComment = onComment(({ comments }, comment) => comments.remove([comment]));

export const sendComments: Run = async (genie, target) => {
  const pending = await pickComments(genie, target, 'Send Review Comments');
  const last = pending.at(-1);
  if (!last) return;
  if (pending.some(({ mode }) => mode === vscode.CommentMode.Editing))
    throw new GenieError('invalid_state', 'A comment is still being edited. Save it or cancel, then send.');
  const { workspace, subject, name } = last.address;
  const sending = genie.connection.from(workspace)('review/send', {
    ...subject,
    requestId: last.draft.id,
    comments: pending.map(({ draft }) => draft.comment),
  });
  const { team, mail } = await withProgress(`Sending to ${name}…`, sending);
  await genie.comments.remove(pending);
  if (mail) await reportDelivery(genie, { id: mail.agentId, name, workspace }, mail.receipt);
  else confirm(`${team ?? name} sends a fix agent with ${plural(pending.length, 'comment')}.`);
};

export const discardComments: Run = async (genie, target) => {
  const pending = await pickComments(genie, target, 'Discard Review Comments');
  const [first] = pending;
  const question = `Discard ${plural(pending.length, 'comment')} for ${first?.address.name ?? ''}?`;
  if (first && (await agrees(question, 'They have not been sent.', 'Discard')))
    await genie.comments.remove(pending);
};

/** Those of the review that was clicked in, or the only one with comments; else of one that the user picks. */
async function pickComments({ comments }: Genie, target: unknown, title: string): Promise<PendingComment[]> {
  const clicked =
    target instanceof PendingComment ? target : comments.all.find(({ thread }) => thread === target);
  if (clicked) return comments.of(keyOf(clicked.address));
  const keys = [...new Set(comments.all.map(({ address }) => keyOf(address)))];
  const uri = vscode.window.activeTextEditor?.document.uri;
  const open = uri?.scheme === SCHEME ? keyOf(addressOf(uri)) : undefined;
  if (open !== undefined && keys.includes(open)) return comments.of(open);
  if (keys.length === 0) {
    notify('info', 'There are no unsent comments.', REVIEW);
    return [];
  }
  if (keys.length === 1 && open === undefined) return comments.all;
  const items = keys.map((key) => {
    const pending = comments.of(key);
    return {
      pending,
      label: pending[0]?.address.name ?? '',
      description: plural(pending.length, 'comment'),
    };
  });
  return (await pickOne(items, { title, placeHolder: 'Select a review' }))?.pending ?? [];
}

function isReply(target: unknown): target is vscode.CommentReply {
  return (
    target instanceof Object && 'thread' in target && 'text' in target && String(target.text).trim() !== ''
  );
}

function onComment(act: (genie: Genie, comment: PendingComment) => Promise<void> | void): Run {
  return async (genie, target) => {
    if (target instanceof PendingComment) await act(genie, target);
  };
}
