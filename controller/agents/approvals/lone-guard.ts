import { providerOf, providers } from '../../providers/providers';
import type { AgentRules } from './agent-rules';
import { objectionToPlanner } from './planner-guard';
import { objectionTo } from './policy';
import { denyRulesFor } from './scratch';
import { RULES_GONE_REPLY } from '../../domain/rules-gone';

/**
 * Judges a hook's call from the agent's record alone, for when no controller runs or the one that does has no such
 * agent. Returns the hook's reply if the call may not run. Without a record, no call may.
 */
export function objectionFromRecord(rules: AgentRules, agentId: string, payload: unknown): unknown {
  const agent = rules.recordOf(agentId);
  const readers = agent ? [providerOf(agent.provider)] : Object.values(providers);
  const events = readers.flatMap((provider) => provider.readHook(payload));
  const call = events.find((event) => event.type === 'tool-starting')?.call;
  if (!call) return undefined;
  if (!agent) return RULES_GONE_REPLY;
  const deny = denyRulesFor(agent, rules.of(agent).deny, call);
  const objection = agent.options.planning
    ? objectionToPlanner(agent, call, deny)
    : objectionTo(call, deny, agent);
  return objection ? providerOf(agent.provider).hookOutput?.(objection, payload) : undefined;
}
