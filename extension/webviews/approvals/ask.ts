import type { ApprovalsContract } from '../contracts';
import { askerFor } from '../shared/host';

export const ask = askerFor<ApprovalsContract>();
