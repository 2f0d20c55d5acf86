// All that passes between the extension and its webviews. Both sides compile against this file.
import type { AgentView } from '../../protocol/agents';
import type { ApprovalView, Decision, ShownApproval } from '../../protocol/approvals';
import type { ChatLine } from '../../protocol/chat';
import type { CheckpointView } from '../../protocol/checkpoints';
import type { MessageView, Receipt } from '../../protocol/messages';
import type { Matches } from '../../protocol/methods/transcripts';
import type { Report } from '../../protocol/report';
import type { ChangedFile } from '../../protocol/review';
import type { ActivityMark, RunDetails, TeamStatus } from '../../protocol/runs';
import type { SearchHit } from '../../protocol/search';
import type { TeamView } from '../../protocol/teams';
import type { Entry } from '../../protocol/transcripts';
import type { BudgetView } from '../../protocol/usage';

/** `view` is pushed whole whenever it changes; `requests` are what the page may ask for. */
export interface Contract {
  view: unknown;
  requests: Record<string, Exchange<unknown>>;
}

interface Exchange<Params, Result = unknown> {
  params: Params;
  result: Result;
}

/** What a panel shows. The page stores it, so that the panel can be restored. */
export interface Subject {
  id: string;
  workspace: string;
}

export interface Frame<View> {
  subject: Subject;
  view: View;
  /** Why what it shows may be out of date. */
  outage: string | null;
  isReadOnly: boolean;
  /** What was left unsent in its message box when the page started. */
  drafts: Draft[];
}

export type ToPage<View> =
  | { type: 'frame'; frame: Frame<View> }
  | { type: 'sight'; isVisible: boolean }
  | { type: 'reply'; id: number; result: unknown }
  | { type: 'failure'; id: number; message: string };

export type FromPage =
  | { type: 'ready' }
  | { type: 'drafts'; drafts: Draft[] }
  /** Without an id, nothing waits for the reply, and a failure becomes a notification. */
  | { type: 'request'; id?: number; name: string; params: unknown };

/** `count` tells one wish of the user from the next with the same value. */
export interface Cue {
  value: string;
  count: number;
}

export interface Verdict {
  id: string;
  decision: Decision;
  reason?: string;
  always?: boolean;
  similar?: boolean;
  everywhere?: boolean;
}

export interface Attachment {
  name: string;
  path: string;
  bytes: number;
}

/** What a page whose message box takes files may ask about them. */
export interface AttachmentsContract {
  view: unknown;
  requests: {
    pickFiles: Exchange<object, Attachment[]>;
    locateFiles: Exchange<{ uris: string[] }, Attachment[]>;
    keepFile: Exchange<{ name: string; content: ArrayBuffer }, Attachment>;
    readFile: Exchange<{ path: string }, ArrayBuffer>;
    openFile: Exchange<{ path: string }>;
  };
}

export interface Draft {
  text: string;
  files?: Attachment[];
  /** The same for each try at sending it, so that it arrives once. */
  requestId: string;
}

export interface WriterView {
  title: string;
  placeHolder: string;
  prompt?: string;
  value?: string;
  /** The complaint about blank text. Without one, that is an answer. */
  ifEmpty?: string;
  /** By default, Send. */
  button?: string;
}

export interface WriterContract {
  view: WriterView;
  requests: Record<'change' | 'finish' | 'cancel', Exchange<{ text: string }>>;
}

export interface NumberedEntry extends Entry {
  /** Counted from 1. */
  number: number;
  isCut: boolean;
}

export const AGENT_ACTIONS = [
  'openTerminal',
  'reviewChanges',
  'stop',
  'resume',
  'setBudget',
  'rewind',
  'fork',
  'forkToOtherProvider',
] as const;
export type AgentAction = (typeof AGENT_ACTIONS)[number];

export const TURN_ACTIONS = ['rewind', 'fork'] as const;
export type TurnAction = (typeof TURN_ACTIONS)[number];

/** A checkpoint, with the first of its turn's `changeCount` changes. */
export type Turn = Pick<CheckpointView, 'id' | 'turn' | 'at' | 'reason' | 'missed' | 'changes'> & {
  changeCount: number;
};

/** Words to find, and the entry with them to start at. */
export interface Sought extends Cue {
  hit?: Pick<SearchHit, 'passage' | 'timestamp'>;
}

export interface TranscriptView {
  /** Null until it is known. */
  agent: AgentView | null;
  /** It can't be resumed: it was killed, or its part of a wish is over. */
  isSpent: boolean;
  approvals: ApprovalView[];
  /** Its latest decided requests, newest first. */
  decided: PastRequest[];
  /** The number of entries; null until they are counted. */
  total: number | null;
  /** Rises when the entries are numbered anew. */
  edition: number;
  /** Rises when its checkpoints change. */
  turnsEdition: number;
  problem: string | null;
  /** Mail that has not reached the agent yet. */
  onItsWay: MessageView[];
  lastSent: Receipt | null;
  /** Words that were typed for prompts and not sent, by the prompt's id. */
  typedAnswers: Record<string, string>;
  search: Sought | null;
}

/** What every page that shows a pending request may ask about its files. */
export interface ChangesContract {
  view: unknown;
  requests: {
    changesOf: Exchange<{ id: string; known: string | undefined }, ShownApproval['changes']>;
    openDiff: Exchange<{ id: string; file: string }>;
  };
}

export interface TranscriptContract {
  view: TranscriptView;
  requests: ChangesContract['requests'] &
    AttachmentsContract['requests'] & {
      entries: Exchange<{ from: number; to: number }, NumberedEntry[]>;
      find: Exchange<{ text: string; hit?: Sought['hit'] }, Matches>;
      showWhole: Exchange<{ number: number }>;
      openPath: Exchange<{ path: string }>;
      send: Exchange<{ draft: Draft; now: boolean }>;
      interrupt: Exchange<object>;
      turns: Exchange<object, Turn[]>;
      openTurn: Exchange<{ checkpoint: string }>;
      openTurnFile: Exchange<{ checkpoint: string; file: ChangedFile }>;
      actOnTurn: Exchange<{ action: TurnAction; checkpoint: string }>;
      keepAnswer: Exchange<{ prompt: string; text: string }>;
      answer: Exchange<{ prompt: string; choice: string }>;
      decide: Exchange<Verdict>;
      act: Exchange<{ action: AgentAction }>;
    };
}

export interface PendingRequest {
  approval: ApprovalView;
  who: string;
  folder: string;
}

export type PastRequest = Omit<ApprovalView, 'tool_input'> & { folder: string | undefined };

export interface ApprovalsView {
  /** Oldest first. */
  pending: PendingRequest[];
  /** Newest first. */
  history: PastRequest[];
  selection: Cue | null;
}

export interface ApprovalsContract {
  view: ApprovalsView;
  requests: ChangesContract['requests'] & {
    decide: Exchange<Verdict>;
    inputOf: Exchange<{ id: string }, ApprovalView['tool_input']>;
    openTranscript: Exchange<{ agentId: string }>;
  };
}

export const TEAM_ACTIONS = [
  'reviewChanges',
  'continueTeam',
  'letFileThrough',
  'openSandbox',
  'reviseTeam',
  'startGroup',
  'resetGroup',
  'skipGroup',
  'openPullRequest',
  'mergeTeam',
  'setBudget',
] as const;
export type TeamAction = (typeof TEAM_ACTIONS)[number];

export interface TeamBoard {
  team: TeamView;
  /** Null until a run is known. */
  status: TeamStatus | null;
  members: AgentView[];
  details: RunDetails | null;
  marks: ActivityMark[];
  chat: ChatLine[];
  budget: BudgetView | null;
  /** The group that it was opened for. */
  selection: Cue | null;
}

export interface TeamContract {
  /** Null once the team is gone. */
  view: TeamBoard | null;
  requests: {
    send: Exchange<Draft>;
    openTranscript: Exchange<{ agentId: string }>;
    openPath: Exchange<{ path: string }>;
    act: Exchange<{ action: TeamAction; group?: string }>;
  };
}

export type ReportAction =
  | Decision
  | 'answer'
  | 'markRead'
  | 'resume'
  | 'continue'
  | 'startGroup'
  | 'openPullRequest'
  | 'reviseTeam'
  | 'browse'
  | 'show'
  | 'copy';

export interface ReportView {
  /** Null if none could be read. */
  report: Report | null;
  /** A span or an ISO time. */
  period: string;
  problem: string | null;
  /** This window's workspaces, and the ids of their teams and agents. */
  open: string[];
}

export interface ReportContract {
  view: ReportView;
  requests: ChangesContract['requests'] & {
    load: Exchange<{ period: string }>;
    act: Exchange<{ id: string; action: ReportAction; choice?: string | undefined }>;
    openTeam: Exchange<{ id: string }>;
    openTranscript: Exchange<Subject>;
  };
}
