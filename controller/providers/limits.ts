import { GenieError } from '../../protocol/errors';
import type { Environment } from '../support/programs';

/** All that decides which of a provider's settings apply. */
export interface Surroundings {
  program: string;
  cwd: string;
  workspace: string;
  env: Environment;
  extraArgs: string[];
}

/** A provider's setting that gets in genie's way. */
export interface Limit {
  /** `blocks`: no agent can run. `handled`: genie works around it. */
  effect: 'blocks' | 'hinders' | 'handled';
  /** Names the setting, where it is, and what follows from it. */
  detail: string;
  remedy: string | null;
}

/**
 * In an agent's folder. A launch fills this file, and it is emptied once genie's hooks are known to run.
 * Until then the agent gets no prompt.
 */
export const UNPROVEN_HOOKS = 'unproven-hooks';

export const ASK_ADMINISTRATOR = 'Ask your administrator to change that, or use the other provider.';

export function silenced(cause: string, remedy: string): Limit {
  const detail = `${cause}, so genie's hooks can't run. Without them no deny rule holds, so genie runs no such agent.`;
  return { effect: 'blocks', detail, remedy };
}

export function wordingOf({ detail, remedy }: Limit): string {
  return remedy === null ? detail : `${detail} ${remedy}`;
}

/** Throws for the first that keeps an agent from running. */
export function refuseIfBlocked(limits: Limit[]): void {
  const blocker = limits.find(({ effect }) => effect === 'blocks');
  if (blocker) throw new GenieError('unsupported', wordingOf(blocker));
}
