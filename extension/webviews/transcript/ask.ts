import type { AgentAction, TranscriptContract } from '../contracts';
import { askerFor, tellerFor } from '../shared/host';

export const ask = askerFor<TranscriptContract>();
export const tell = tellerFor<TranscriptContract>();

export const act = (action: AgentAction) => (): void => tell('act', { action });
