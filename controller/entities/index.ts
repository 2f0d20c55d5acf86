import { Agent } from './agent';
import { AgentLog } from './agent-log';
import { LoggedEvent } from './event';
import { Message } from './message';
import { Team } from './team';
import { TrustedWorkspace } from './trusted-workspace';

export const entities = [Agent, AgentLog, LoggedEvent, Message, Team, TrustedWorkspace];
