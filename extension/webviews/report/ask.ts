import type { ReportContract } from '../contracts';
import { askerFor, tellerFor } from '../shared/host';

export const ask = askerFor<ReportContract>();
export const tell = tellerFor<ReportContract>();
