import { Agent } from './agent';
import { LoggedEvent } from './event';
import { Message } from './message';
import { Team } from './team';
import { TrustedWorkspace } from './trusted-workspace';

export const entities = [Agent, LoggedEvent, Message, Team, TrustedWorkspace];
