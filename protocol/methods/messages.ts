import { z } from 'zod';
import type { MessageView, Receipt } from '../messages';
import { requestId, returning } from './define';

export const messageMethods = {
  'messages/send': returning<Receipt>()(
    'Send mail to an agent, with `to: "team"` to the team chat, or with `to: "user"` to the person; by default to the caller\'s lead.',
    {
      requestId,
      /** It may be empty where there are files. */
      text: z.string().default(''),
      to: z.string().min(1).optional(),
      team: z.string().optional(),
      now: z.boolean().optional().describe("Interrupt the agent's turn, and go ahead of its other mail"),
      files: z
        .array(z.string().min(1))
        .optional()
        .describe('Paths of files to attach. The model sees images as images'),
    },
    { agentVerb: 'send', tool: 'send', routedBy: 'team' },
  ),
  'messages/wait': returning<Receipt>()(
    'Wait until a message is delivered, has failed, or the time is up. Returns its state then.',
    { id: z.uuid(), timeoutMs: z.int().positive().optional() },
    { agentVerb: 'send', tool: 'send_wait' },
  ),
  'messages/inbox': returning<MessageView[]>()(
    "List unread mail, the caller's by default. Reading one's own marks it delivered.",
    {
      agent: z.string().min(1).optional(),
      team: z.string().optional(),
      all: z.boolean().optional(),
      /** Leaves it unread. */
      peek: z.boolean().optional(),
    },
    { agentVerb: 'inbox', tool: 'inbox', routedBy: 'agent' },
  ),
  'messages/markRead': returning<Receipt>()(
    'Mark one message to the user as read.',
    { id: z.uuid() },
    { routedBy: 'message' },
  ),
};
