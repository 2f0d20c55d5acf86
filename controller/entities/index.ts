import { Agent } from './agent';
import { AgentLog } from './agent-log';
import { Approval } from './approval';
import { Budget } from './budget';
import { ChatEntry } from './chat-entry';
import { Checkout } from './checkout';
import { Checkpoint } from './checkpoint';
import { LoggedEvent } from './event';
import { Host } from './host';
import { LogCursor } from './log-cursor';
import { Message } from './message';
import { ModelResponse } from './model-response';
import { ReportedCost } from './reported-cost';
import { Passage } from './passage';
import { RemoteCall } from './remote-call';
import { TaskRow } from './task';
import { TaskDependency } from './task-dependency';
import { Team } from './team';
import { TrustedWorkspace } from './trusted-workspace';
import { WishRun } from './wish-run';
import { Worktree } from './worktree';

/**
 * What running controllers say about themselves, and write again when they start. These tables hold none of
 * the user's data: an export leaves them out, and rows in them don't make a database count as used.
 */
export const transientEntities = [Checkout, Host, RemoteCall];

export const entities = [
  ...transientEntities,
  Agent,
  AgentLog,
  Approval,
  Budget,
  ChatEntry,
  Checkpoint,
  LogCursor,
  LoggedEvent,
  Message,
  ModelResponse,
  ReportedCost,
  Passage,
  Team,
  TrustedWorkspace,
  Worktree,
  TaskDependency,
  TaskRow,
  WishRun,
];
