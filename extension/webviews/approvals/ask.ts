import type { ApprovalsContract } from '../contracts';
import { askerFor, tellerFor } from '../shared/host';

export const ask = askerFor<ApprovalsContract>();
export const tell = tellerFor<ApprovalsContract>();
