import { Agent } from '../../entities/agent';
import { NOT_STARTED } from '../../state/agents/progress';

export type NewAgent = Pick<
  Agent,
  | 'id'
  | 'host'
  | 'workspace'
  | 'name'
  | 'role'
  | 'team'
  | 'parentId'
  | 'source'
  | 'provider'
  | 'cwd'
  | 'options'
>;

/** The row of an agent that is about to start for the first time. */
export function newAgent(given: NewAgent): Agent {
  const now = new Date();
  const row: Pick<Agent, keyof Agent> = {
    ...given,
    model: given.options.model ?? null,
    status: 'running',
    statusDetail: null,
    isImported: false,
    progress: NOT_STARTED,
    since: now,
    readout: { tokens: 0, costUsd: null, costIsEstimate: false, action: null, budgetWarning: null },
    hold: null,
    stall: null,
    isFullyRead: false,
    launch: 1,
    crashes: 0,
    pane: null,
    pid: null,
    session: null,
    transcript: null,
    lastScreen: null,
    createdAt: now,
  };
  return Object.assign(new Agent(), row);
}

/** Makes the first launch go on with a conversation that exists already. */
export function continuing(
  agent: Agent,
  { session, transcript }: Pick<Agent, 'session' | 'transcript'>,
): Agent {
  return Object.assign(agent, { session, transcript, progress: { ...agent.progress, hasReplied: true } });
}
