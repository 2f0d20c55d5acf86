import { GenieError } from '../../../protocol/errors';
import type { RuleObjection } from '../../domain/provider-signals';
import type { ToolUse } from '../../domain/tool-use';
import type { ApprovalQueue } from '../../state/approvals/queue';
import type { Report } from '../driver/driver';
import type { ApprovalDecisions } from './decisions';
import { isSameCall } from './shown';

export interface HeldCallDependencies {
  queue: ApprovalQueue;
  decisions: ApprovalDecisions;
}

/**
 * Puts a doubted call to a person while its hook waits, for an agent that can't be made to ask by itself.
 * Resolves with null if it may run. It never throws, since a hook without an answer would let the call run.
 */
export async function askPerson(
  { queue, decisions }: HeldCallDependencies,
  { agent, signal, replayed }: Report,
  call: ToolUse,
  doubt: RuleObjection,
): Promise<RuleObjection | null> {
  try {
    if (!replayed) {
      await decisions.requireConsent({ agent, requestId: undefined, signal }, call);
      return null;
    }
    // Its hook lost the controller and has refused the call, so a yes could no longer reach it.
    const stale = queue
      .pending()
      .find((row) => row.kind === 'action' && row.agentId === agent.id && isSameCall(row.call, call));
    if (stale)
      await queue.decide(stale, {
        decision: 'deny',
        by: 'genie',
        reason: 'The controller stopped meanwhile.',
      });
  } catch (error) {
    if (error instanceof GenieError && error.code === 'denied')
      return { ...doubt, type: 'block', message: `${doubt.message} ${error.message}` };
  }
  return { ...doubt, type: 'block' };
}
