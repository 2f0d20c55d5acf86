import { describeDoubt, type Decision } from '../../../protocol/approvals';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { Approval } from '../../entities/approval';
import type { AgentRegistry } from '../../state/agents/registry';
import { refuseIfDecided, type ApprovalQueue } from '../../state/approvals/queue';
import { approvalView, mayGetRules } from '../../state/approvals/view';
import type { Log } from '../../support/log';
import type { ApprovalDecisions } from './decisions';
import type { RuleChecker } from './rule-checker';

type Choice = Partial<Record<'always' | 'similar' | 'everywhere', boolean | undefined>>;

/** The rules that a person has chosen to add; undefined for a plain verdict. Throws if there are no such rules. */
export function rulesToAdd(approval: Approval, decision: Decision, choice: Choice): string[] | undefined {
  if (!choice.always) {
    if (choice.similar || choice.everywhere)
      throw new GenieError('usage', '--similar and --everywhere go with --always.');
    return undefined;
  }
  if (decision !== 'allow')
    throw new GenieError('usage', '--always goes with --decision allow. Deny rules go in the settings.');
  refuseIfDecided(approval);
  const { always: exact, always_similar: similar } = approvalView(approval);
  const rules = choice.similar ? similar : exact;
  if (rules.length > 0) return rules;
  throw new GenieError('unsupported', whyNoRule(approval, exact, similar));
}

function whyNoRule({ rule }: Approval, exact: string[], similar: string[]): string {
  if (exact.length > 0)
    return `No wider rule is offered for this. Without --similar, it adds ${exact.join(', ')}.`;
  if (similar.length > 0)
    return `No rule covers just this call. Allow it once, without --always, or add ${similar.join(', ')} with --always --similar.`;
  const why =
    rule === null
      ? 'No rule can cover this: it is a request, or has a substitution, a variable, a redirection or a script on its input'
      : `${describeDoubt(rule)}, which beats any allow rule`;
  return `${why}. Allow it once, without --always.`;
}

interface WaitingDependencies {
  registry: AgentRegistry;
  queue: ApprovalQueue;
  ruleChecker: RuleChecker;
  decisions: ApprovalDecisions;
  log: Log;
}

/** Allows the pending requests that the rules now cover, and returns their ids. */
export async function allowWaiting({
  registry,
  queue,
  ruleChecker,
  decisions,
  log,
}: WaitingDependencies): Promise<string[]> {
  const allowed: string[] = [];
  // Oldest first, since an agent's later dialog shows only once the earlier one is answered.
  for (const approval of queue.pending().filter(mayGetRules)) {
    const agent = registry.get(approval.agentId);
    const verdict = agent && ruleChecker.verdictOn(agent, approval);
    if (verdict?.decision !== 'allow') continue;
    try {
      await decisions.decide(approval, verdict);
      allowed.push(approval.id);
    } catch (error) {
      if (!approval.decision) log.error(`Could not apply a rule for ${approval.agentName}`, messageOf(error));
    }
  }
  return allowed;
}
