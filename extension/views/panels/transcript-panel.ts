import path from 'node:path';
import * as vscode from 'vscode';
import type { AgentView } from '../../../protocol/agents';
import type { CheckpointView } from '../../../protocol/checkpoints';
import { toGenieError } from '../../../protocol/client';
import { coalesce } from '../../../protocol/coalesce';
import type { GenieEvent } from '../../../protocol/events';
import type { MessageView, Receipt } from '../../../protocol/messages';
import { reachOf } from '../../../protocol/reach';
import { TurnTarget } from '../../commands/turn-target';
import { isOutage } from '../../connection/state';
import { showTurn, showTurnFile } from '../../review/turns';
import { failIfLost, sendChoice, sendVerdict } from '../../ui/answers';
import {
  AGENT_ACTIONS,
  TURN_ACTIONS,
  type PastRequest,
  type Sought,
  type Subject,
  type TranscriptContract,
  type TranscriptView,
  type Turn,
} from '../../webviews/contracts';
import { Attachments } from './attachments';
import { readEntries, wholeText } from './entries';
import { KeptAnswers } from './kept-answers';
import { openPath } from './open-path';
import { Panel, type Handlers, type PanelDependencies } from './panel';
import { changeHandlers } from './request-changes';
import { withoutInput } from './past-request';

/** Enough for those that one new rule allows together. */
const DECISIONS_KEPT = 20;
/** More of a turn's files than this would slow the page. */
const MAX_LISTED_FILES = 200;

export class TranscriptPanel extends Panel<TranscriptContract> {
  /** The model forgets a killed agent, whose conversation can still be read. */
  private lastKnown: AgentView | null = null;
  private total: number | null = null;
  private edition = 0;
  private turnsEdition = 0;
  private problem: string | null = null;
  private hasFailed = false;
  private onItsWay: MessageView[] = [];
  private decided: PastRequest[] = [];
  private lastSent: Receipt | null = null;
  private search: Sought | null = null;
  private readonly typedAnswers = new KeptAnswers(this.deps.memory, this.subject.id);
  private readonly attachments = new Attachments(
    path.join(this.deps.storage.fsPath, 'attachments', this.subject.id),
  );

  protected readonly handlers: Handlers<TranscriptContract> = {
    ...changeHandlers(this.deps, this.tab),
    ...this.attachments.handlers(() => this.folder),
    entries: ({ from, to }) => readEntries(this.read, this.subject.id, from, to),
    find: ({ text, hit }) => this.read('transcripts/find', { agent: this.subject.id, search: text, hit }),
    showWhole: async ({ number }) => {
      const { entries } = await this.read('transcripts/range', {
        agent: this.subject.id,
        from: number,
        count: 1,
      });
      const title = `${this.agent?.name ?? 'Agent'} (entry ${number})`;
      await this.deps.reports.show(title, entries.map(wholeText).join(''), { wraps: true });
    },
    openPath: ({ path: named }) => openPath(named, [this.folder, this.subject.workspace], this.agent),
    send: async ({ draft, now }) => {
      this.lastSent = await this.send(draft, { to: this.subject.id, now });
      this.inBackground(this.readMail());
    },
    interrupt: () => this.writeTo()('agents/interrupt', { agent: this.subject.id }),
    turns: async () => (await this.readCheckpoints()).map(turnOf),
    openTurn: async ({ checkpoint }) =>
      showTurn(this.subject, new TurnTarget(this.subject.id, checkpoint).among(await this.readCheckpoints())),
    openTurnFile: ({ checkpoint, file }) => showTurnFile(this.subject, checkpoint, file),
    actOnTurn: ({ action, checkpoint }) =>
      this.act(action, TURN_ACTIONS, new TurnTarget(this.subject.id, checkpoint)),
    keepAnswer: ({ prompt, text }) => this.typedAnswers.keep(prompt, text),
    answer: async (answer) => {
      failIfLost(await sendChoice(this.writeTo(), this.name, { ...answer, agent: this.subject.id }));
      // The page may be closed before it hears that its words have gone.
      if (answer.choice.startsWith('text:')) await this.typedAnswers.keep(answer.prompt, '');
    },
    decide: async (verdict) => failIfLost(await sendVerdict(this.writeTo(), this.name, verdict)),
    act: ({ action }) => this.act(action, AGENT_ACTIONS),
  };

  private readonly readMail = coalesce(async () => {
    const id = this.lastSent?.id;
    const receipt = id === undefined ? null : await this.read('messages/wait', { id, timeoutMs: 1 });
    if (id === this.lastSent?.id) this.lastSent = receipt;
    const isGone = this.agent?.status === 'killed';
    this.onItsWay = isGone ? [] : await this.read('messages/inbox', { agent: this.subject.id, peek: true });
  });

  constructor(deps: PanelDependencies, tab: vscode.WebviewPanel, subject: Subject) {
    super(deps, tab, subject);
    this.owned.push(
      deps.connection.onEvent((event) => this.take(event)),
      {
        dispose: () => this.inBackground(this.attachments.keepOnly(this.drafts)),
      },
    );
    this.inBackground(this.attachments.keepOnly(this.drafts));
  }

  find(text: string, hit: Sought['hit']): void {
    this.search = { value: text, hit, count: (this.search?.count ?? 0) + 1 };
    this.refresh();
  }

  private get agent(): AgentView | null {
    return this.deps.model.agent(this.subject.id) ?? this.lastKnown;
  }

  private get folder(): string {
    return this.agent?.cwd ?? this.subject.workspace;
  }

  private get name(): string {
    return this.agent?.name ?? 'the agent';
  }

  protected title(): string | undefined {
    return this.agent?.name;
  }

  protected view(): TranscriptView {
    const { agent, total, edition, problem, onItsWay, lastSent, search } = this;
    const approvals = this.deps.model.approvals
      .map(({ approval }) => approval)
      .filter(({ agent_id: id }) => id === this.subject.id);
    return {
      agent,
      isSpent: agent !== null && reachOf(agent, this.deps.model.run(agent.team ?? '')) === 'never',
      approvals,
      decided: this.decided,
      total,
      edition,
      turnsEdition: this.turnsEdition,
      problem,
      onItsWay,
      lastSent,
      search,
      typedAnswers: this.typedAnswers.all,
    };
  }

  protected async follow(cancellation: vscode.CancellationToken): Promise<void> {
    const request = this.deps.connection.from(this.subject.workspace, cancellation);
    const agent = this.subject.id;
    this.hasFailed = false;
    try {
      const selection = await request('transcripts/select', { agent, last: 1 });
      this.lastKnown = selection.agent;
      this.problem = selection.warnings.join(' ') || null;
      this.inBackground(this.readMail());
      let { bookmark } = selection;
      for (;;) {
        const { total } = await request('transcripts/range', { agent, count: 0 });
        if (total < (this.total ?? 0)) this.edition += 1;
        this.total = total;
        this.refresh();
        const growth = await request('transcripts/wait', { agent, bookmark });
        if (!growth.stretch) return;
        if (growth.warnings.length > 0) this.edition += 1;
        ({ bookmark } = growth);
      }
    } catch (error) {
      const failure = toGenieError(error);
      if (cancellation.isCancellationRequested) return;
      this.hasFailed = true;
      if (!isOutage(failure))
        this.problem =
          failure.code === 'host_offline'
            ? 'Its host is offline. The transcript goes on when that is back.'
            : failure.message;
    }
  }

  private readCheckpoints(): Promise<CheckpointView[]> {
    return this.read('checkpoints/list', { agent: this.subject.id });
  }

  private take(event: GenieEvent): void {
    if (event.type === 'agent' && event.agent.id === this.subject.id) {
      // The cause may have passed, such as a host that was offline.
      if (this.hasFailed) this.followAgain();
      this.lastKnown = event.agent;
    } else if (event.type === 'checkpoints' && event.agentId === this.subject.id) {
      this.turnsEdition += 1;
      this.refresh();
    } else if (event.type === 'approval' && event.approval.agent_id === this.subject.id) {
      const past = event.approval.decision ? [withoutInput(event.approval, this.agent?.cwd)] : [];
      this.decided = [...past, ...this.decided].slice(0, DECISIONS_KEPT);
    } else if (event.type === 'message' && event.message.to === this.agent?.name && this.isFollowing) {
      this.inBackground(this.readMail());
    }
  }
}

function turnOf({ id, turn, at, reason, missed, changes }: CheckpointView): Turn {
  return {
    id,
    turn,
    at,
    reason,
    missed,
    changes: changes.slice(0, MAX_LISTED_FILES),
    changeCount: changes.length,
  };
}
