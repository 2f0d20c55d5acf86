import { z } from 'zod';
import { lastLineOf } from '../../support/log-file';

const apiErrorSchema = z.object({
  isApiErrorMessage: z.literal(true),
  quotaLimits: z.object({ resetsAt: z.number() }).optional().catch(undefined),
});

/** The screen shows the reset to the minute and without a date; the transcript has it exactly. */
export async function limitReset(transcript: string): Promise<Date | null> {
  const seconds = (await lastLineOf(transcript, apiErrorSchema))?.quotaLimits?.resetsAt;
  return seconds === undefined ? null : new Date(seconds * 1000);
}
