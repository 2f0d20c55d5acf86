import type { Agent } from '../../entities/agent';
import { providers } from '../../providers/providers';
import { enveloped } from './envelope';

/** Far below any system's limit on one argument. */
const MAX_ARGUMENT_LENGTH = 8000;

/**
 * The first prompt as an argument of the first launch, which reaches the model a third sooner than a paste after
 * the boot. Null where it has to wait as other mail does.
 */
export function promptArgument(agent: Agent, sender: string, body: string): string | null {
  const text = enveloped({ id: agent.id, sender, body, mode: 'typed' });
  // A team's member waits for its budget check, and the user's own arguments may leave no place for a prompt.
  const isFree = agent.team === null && agent.options.extraArgs.length === 0;
  const fits = text.length <= MAX_ARGUMENT_LENGTH;
  return isFree && fits && providers[agent.provider].takesPromptArgument?.(agent) ? text : null;
}
