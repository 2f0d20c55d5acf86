import type { TranscriptContract } from '../contracts';
import { askerFor } from '../shared/host';

export const ask = askerFor<TranscriptContract>();
