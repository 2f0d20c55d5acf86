import { z } from 'zod';
import type { Receipt } from '../messages';
import type { Changes } from '../review';
import { agentSelection, requestId, returning } from './define';

/** An agent, or without one, a team. */
const subject = { agent: agentSelection.agent, team: agentSelection.team };
const line = z.int().positive();
const comment = z.object({
  file: z.string().min(1),
  line,
  endLine: line,
  side: z.enum(['base', 'work']),
  quote: z.string(),
  text: z.string().trim().min(1),
});

export interface CommentsSent {
  team: string | null;
  /** Null where the team sends a fix agent. */
  mail: { agentId: string; receipt: Receipt } | null;
}

export const reviewMethods = {
  'review/changes': returning<Changes>()(
    'List the files that a team or an agent has changed; for people only.',
    subject,
    { routedBy: 'agent' },
  ),
  'review/file': returning<{ text: string }>()(
    'Read one of those files as it is now, or as it was in `base`. One that is not there is empty.',
    {
      ...subject,
      path: z.string().min(1),
      base: z
        .string()
        .regex(/^[\da-f]{40,64}$/)
        .optional(),
    },
    { routedBy: 'agent' },
  ),
  'review/send': returning<CommentsSent>()(
    "Send comments on lines as one message. A wish's team gets them as a revision.",
    { requestId, ...subject, comments: z.array(comment).min(1) },
    { routedBy: 'agent' },
  ),
};
