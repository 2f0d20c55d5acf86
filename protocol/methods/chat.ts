import { z } from 'zod';
import type { ChatLine } from '../chat';
import { returning } from './define';

export const chatMethods = {
  'chat/list': returning<{ team: string; lines: ChatLine[] }>()(
    'Read a team\'s chat, the caller\'s by default, oldest first. To write to it, send to "team".',
    {
      team: z.string().optional(),
      last: z.int().positive().default(50),
    },
    { agentVerb: 'chat', tool: 'chat' },
  ),
  'chat/wait': returning<{ lines: ChatLine[]; isOver: boolean }>()(
    "Wait for the lines after a position in a team's chat, or until the team is disbanded.",
    { team: z.string(), after: z.int().nonnegative() },
  ),
};
