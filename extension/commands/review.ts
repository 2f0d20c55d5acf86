import * as vscode from 'vscode';
import { GenieError } from '../../protocol/errors';
import { plural } from '../../protocol/text';
import { formatCount } from '../../protocol/usage';
import type { Genie } from '../genie';
import { addressOf, keyOf, SCHEME, uriOf, type Reviewed } from '../review/address';
import { COMMENT_HINT, PendingComment } from '../review/comments';
import { confirm, notify, withProgress } from '../ui/notify';
import type { Run } from './command';
import { reportDelivery } from './messages';
import { pickTeamOrAgent } from './pickers';
import { linesIn } from './selection';
import { agrees } from './team-actions';

/** The editor reads every file at once. More than this is rarely an agent's own writing. */
const MAX_FILES = 500;
const REVIEW = { title: 'Review Changes', command: 'genie.reviewChanges' };

export const reviewChanges: Run = async (genie, target) => {
  const picked = await pickTeamOrAgent(genie, target, 'Review Changes');
  if (!picked) return;
  const { workspace, address } = picked;
  const changes = genie.connection.from(workspace)('review/changes', address);
  const { subject, name, base, files } = await withProgress('Comparing…', changes);
  if (files.length === 0) {
    notify('info', `${name} has changed no file yet.`);
    return;
  }
  const reviewed: Reviewed = { workspace, subject, name };
  const resources = files.slice(0, MAX_FILES).map(({ path, basePath, change }) => {
    const now = uriOf({ ...reviewed, path });
    const before = uriOf({ ...reviewed, path: basePath, base });
    return [now, change === 'added' ? undefined : before, change === 'deleted' ? undefined : now];
  });
  const title = `Changes of ${name}`;
  // An earlier tab has the list of files as it was then.
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  await vscode.window.tabGroups.close(tabs.filter(({ label }) => label.replace(/ \(.*\)$/, '') === title));
  genie.reviewDocuments.renew(keyOf(reviewed));
  await vscode.commands.executeCommand('vscode.changes', title, resources);
  // As a preview, it would give way to the next file that is looked up.
  await vscode.commands.executeCommand('workbench.action.keepEditor');
  if (files.length > MAX_FILES) {
    const total = formatCount(files.length);
    notify(
      'warning',
      `This shows the first ${MAX_FILES} of ${total} files. Git shows all: git diff ${base.slice(0, 12)}`,
    );
  }
};

export const addComment: Run = async ({ comments }, target) => {
  if (isReply(target)) await comments.add(target);
};

/** VS Code's own command for this does not reach into a diff of several files. */
export const commentOnLines: Run = async ({ comments }) => {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== SCHEME) {
    notify('info', 'Put the cursor on a line of a review first.', REVIEW);
    return;
  }
  const range = linesIn(editor.selection);
  const box = { title: 'Comment on Lines', placeHolder: COMMENT_HINT, ignoreFocusOut: true };
  const text = await vscode.window.showInputBox(box);
  if (text?.trim()) await comments.addAt(editor.document.uri, range, text);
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
  return (await vscode.window.showQuickPick(items, { title, placeHolder: 'Select a review' }))?.pending ?? [];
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
