import type { TeamAction, TeamContract } from '../contracts';
import { askerFor } from '../shared/host';

export const ask = askerFor<TeamContract>();

export const act = (action: TeamAction) => (): void => void ask('act', { action });

export const openTranscript = (agentId: string) => (): void => void ask('openTranscript', { agentId });
