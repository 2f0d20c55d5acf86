import { z } from 'zod';
import { returning } from './define';

export const commitMethods = {
  'commits/sign': returning<{ signature: string }>()(
    "Sign a commit object with the user's key, for git in an agent's sandbox.",
    { payload: z.base64() },
  ),
};
