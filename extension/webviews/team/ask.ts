import type { TeamAction, TeamContract } from '../contracts';
import { askerFor, tellerFor } from '../shared/host';

export const ask = askerFor<TeamContract>();
export const tell = tellerFor<TeamContract>();

export const act = (action: TeamAction) => (): void => tell('act', { action });

export const openTranscript = (agentId: string) => (): void => tell('openTranscript', { agentId });
