import { z } from 'zod';
import type { Limit, Surroundings } from '../limits';
import { whyHooksAreMissing } from './hook-limits';
import { askCodex } from './report';

const launchedSchema = z.object({ flags: z.array(z.string()), keys: z.array(z.string()) });

/** No hook of Codex fires before the first prompt, so the proof is its own list of hooks under the launch's flags. */
export async function checkHooks(surroundings: Surroundings, launched: string): Promise<Limit[]> {
  const { flags, keys } = launchedSchema.parse(JSON.parse(launched));
  return whyHooksAreMissing(await askCodex(surroundings, flags), keys);
}
