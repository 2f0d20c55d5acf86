import { z } from 'zod';
import type { Receipt } from '../messages';
import { requestId, returning } from './define';

export const messageMethods = {
  'messages/send': returning<Receipt>()("Send mail to an agent; by default to the caller's lead.", {
    requestId,
    text: z.string(),
    to: z.string().min(1).optional(),
    team: z.string().optional(),
  }),
  'messages/wait': returning<Receipt>()(
    'Wait until a message is delivered, has failed, or the time is up. Returns its state then.',
    { id: z.uuid(), timeoutMs: z.int().positive().optional() },
  ),
};
