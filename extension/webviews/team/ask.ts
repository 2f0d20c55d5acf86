import type { TeamAction, TeamContract } from '../contracts';
import { askerFor, tellerFor } from '../shared/host';

export const ask = askerFor<TeamContract>();
export const tell = tellerFor<TeamContract>();

export const act = (action: TeamAction, group?: string) => (): void => tell('act', { action, group });

export const openTranscript = (agentId: string) => (): void => tell('openTranscript', { agentId });
