import { setTimeout as sleep } from 'node:timers/promises';
import { GenieError } from '../../../protocol/errors';
import type { Provider } from '../../providers/provider';
import type { Environment } from '../../support/programs';

/** Codex's daemon takes a minute. */
const CLOSING_MS = 70_000;
const LOOK_AGAIN_MS = 1000;

/**
 * Throws while another program has the conversation, since two would write one transcript. With a `signal`, it waits
 * for one that is closing.
 */
export async function checkNotOpenElsewhere(
  { stored, label }: Provider,
  { session, cwd }: { session: string; cwd: string },
  env: Environment,
  signal?: AbortSignal,
): Promise<void> {
  for (let waited = 0; ; waited += LOOK_AGAIN_MS) {
    const hold = (await stored?.holds(env))?.(session, cwd);
    if (!hold) return;
    if (hold === 'open' || !signal || waited >= CLOSING_MS) {
      throw new GenieError(
        'invalid_state',
        `The conversation ${session} is still open in ${label}. Quit it there, then try again. If you just have, ${label} may keep it for up to a minute.`,
        { isOpen: true },
      );
    }
    await sleep(LOOK_AGAIN_MS, undefined, { signal });
  }
}
