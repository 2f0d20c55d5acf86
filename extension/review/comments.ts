import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import type { ReviewComment } from '../../protocol/review';
import type { Model } from '../model/model';
import { addressOf, keyOf, SCHEME, type Address } from './address';

export const COMMENT_HINT = 'What should change here?';
const MEMORY_KEY = 'review.comments';

/** What is kept of an unsent comment. */
interface Draft {
  /** New with each wording. The last one names the request, so that sending again after an error has its effect once. */
  id: string;
  uri: string;
  /** The id of its team, whose name may be used again; or of an agent without one. An earlier release stored none. */
  owner?: string;
  comment: ReviewComment;
}

/** An unsent comment, alone in its thread. */
export class PendingComment implements vscode.Comment {
  readonly author = { name: 'You' };
  mode = vscode.CommentMode.Preview;
  contextValue = 'pending';
  body: string | vscode.MarkdownString;

  constructor(
    readonly thread: vscode.CommentThread,
    public draft: Draft,
  ) {
    this.body = draft.comment.text;
  }

  get address(): Address {
    return addressOf(this.thread.uri);
  }

  show(mode: vscode.CommentMode): void {
    this.mode = mode;
    this.body = this.draft.comment.text;
    this.contextValue = mode === vscode.CommentMode.Editing ? 'editing' : 'pending';
    this.thread.comments = [this];
  }
}

/** The comments on reviewed files, kept across reloads until they are sent or deleted. */
export class ReviewComments implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController('genie', 'Genie');
  /** The latest last. */
  all: PendingComment[];

  constructor(
    private readonly memory: vscode.Memento,
    private readonly model: Model,
  ) {
    this.controller.options = { placeHolder: COMMENT_HINT, prompt: 'Comment on these lines' };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        uri.scheme === SCHEME ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
    this.all = memory.get<Draft[]>(MEMORY_KEY, []).map((draft) => {
      const range = new vscode.Range(draft.comment.line - 1, 0, draft.comment.endLine - 1, 0);
      return this.fill(this.controller.createCommentThread(vscode.Uri.parse(draft.uri), range, []), draft);
    });
    this.announce();
  }

  of(key: string): PendingComment[] {
    return this.all.filter(({ address }) => keyOf(address) === key);
  }

  /** Whether the team or the agent that it was written for is still there. */
  hasOwner({ address, draft }: PendingComment): boolean {
    const id = draft.owner ?? this.ownerOf(address);
    return id !== undefined && (this.model.team(id) ?? this.model.agent(id)) !== undefined;
  }

  async add({ thread, text }: vscode.CommentReply): Promise<PendingComment> {
    const { uri, range } = thread;
    const { path, base } = addressOf(uri);
    const document = await vscode.workspace.openTextDocument(uri);
    const comment: ReviewComment = {
      file: path,
      line: range.start.line + 1,
      endLine: range.end.line + 1,
      side: base === undefined ? 'work' : 'base',
      quote: document.getText(new vscode.Range(range.start.line, 0, range.end.line, Number.MAX_SAFE_INTEGER)),
      text,
    };
    const added = this.fill(thread, {
      id: randomUUID(),
      uri: uri.toString(),
      owner: this.ownerOf(addressOf(uri)),
      comment,
    });
    await this.keep([...this.all, added]);
    return added;
  }

  addAt(uri: vscode.Uri, range: vscode.Range, text: string): Promise<PendingComment> {
    return this.add({ thread: this.controller.createCommentThread(uri, range, []), text });
  }

  /** Takes the text that was typed into it. An emptied comment is deleted. */
  save(edited: PendingComment): Promise<void> {
    const text = typeof edited.body === 'string' ? edited.body : edited.body.value;
    if (text.trim() === '') return this.remove([edited]);
    edited.draft = { ...edited.draft, id: randomUUID(), comment: { ...edited.draft.comment, text } };
    edited.show(vscode.CommentMode.Preview);
    return this.keep([...this.all.filter((other) => other !== edited), edited]);
  }

  remove(gone: PendingComment[]): Promise<void> {
    for (const { thread } of gone) thread.dispose();
    return this.keep(this.all.filter((comment) => !gone.includes(comment)));
  }

  dispose(): void {
    this.controller.dispose();
  }

  private ownerOf({ subject }: Address): string | undefined {
    const agent = 'agent' in subject ? this.model.agent(subject.agent) : undefined;
    const team = 'team' in subject ? subject.team : agent?.team;
    return (this.model.teams.find(({ name }) => name === team) ?? agent)?.id;
  }

  private fill(thread: vscode.CommentThread, draft: Draft): PendingComment {
    const comment = new PendingComment(thread, draft);
    thread.canReply = false;
    thread.label = `For ${comment.address.name}, not sent yet`;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    comment.show(vscode.CommentMode.Preview);
    return comment;
  }

  private async keep(all: PendingComment[]): Promise<void> {
    this.all = all;
    this.announce();
    await this.memory.update(
      MEMORY_KEY,
      all.map(({ draft }) => draft),
    );
  }

  private announce(): void {
    void vscode.commands.executeCommand('setContext', 'genie.hasComments', this.all.length > 0);
  }
}
