import { z } from 'zod';
import type { WishCheck, WishFile } from '../wishes';
import { returning } from './define';

export const wishFileMethods = {
  'wishes/new': returning<WishFile>()('Write the outline of a new wish. It never replaces one.', {
    slug: z.string(),
  }),
  'wishes/list': returning<WishCheck[]>()(
    "List the workspace's wishes, with their groups and problems.",
    {},
    { agentVerb: 'wish ls', tool: 'wish_ls' },
  ),
  'wishes/check': returning<WishCheck>()(
    'Read a wish, by its slug or path, and report its groups, errors and warnings. It runs nothing.',
    { wish: z.string().min(1) },
    { agentVerb: 'wish check', tool: 'wish_check' },
  ),
};
