import { Agent } from './agent';
import { AgentLog } from './agent-log';
import { Approval } from './approval';
import { Budget } from './budget';
import { ChatEntry } from './chat-entry';
import { LoggedEvent } from './event';
import { LogCursor } from './log-cursor';
import { Message } from './message';
import { ModelResponse } from './model-response';
import { Passage } from './passage';
import { TaskRow } from './task';
import { TaskDependency } from './task-dependency';
import { Team } from './team';
import { TrustedWorkspace } from './trusted-workspace';
import { WishRun } from './wish-run';
import { Worktree } from './worktree';

export const entities = [
  Agent,
  AgentLog,
  Approval,
  Budget,
  ChatEntry,
  LogCursor,
  LoggedEvent,
  Message,
  ModelResponse,
  Passage,
  Team,
  TrustedWorkspace,
  Worktree,
  TaskDependency,
  TaskRow,
  WishRun,
];
