import { LEAVES_SANDBOX } from '../../../protocol/approvals';
import type { Agent } from '../../entities/agent';
import type { Approval, ApprovalOutcome, ApprovalVerdict } from '../../entities/approval';
import type { RuleObjection } from '../../domain/provider-signals';
import type { ToolUse } from '../../domain/tool-use';
import { SETTINGS_NAMES } from '../../providers/providers';
import type { AgentRules } from './agent-rules';
import type { Attendance } from './attendance';
import { BUILT_IN_ALLOW } from '../../domain/built-in-rules';
import { denialText, objectionTo, placeOf, ruleOn } from './policy';
import type { ApprovalQueue, NewApproval } from '../../state/approvals/queue';
import { mayGetRules } from '../../state/approvals/view';
import { objectionToPlanner, PLANNER_RULE } from './planner-guard';
import { objectionIfNotReading } from './read-only';
import { ruleRootsOf } from './rule-roots';
import { denyRulesFor } from './scratch';
import type { Ruling } from '../../domain/rules/decide';
import { gitStaysInside } from '../../domain/rules/git-grant';
import { suggestRules } from '../../domain/rules/suggest';

/** Puts an agent's calls to its rules, and files what they can't decide for a person. */
export class RuleChecker {
  constructor(
    private readonly queue: ApprovalQueue,
    private readonly rules: AgentRules,
    private readonly attendance: Attendance,
  ) {}

  /** Whether a deny rule stops a call that is about to run. */
  objection(agent: Agent, call: ToolUse): RuleObjection | null {
    const deny = denyRulesFor(agent, this.rules.of(agent).deny, call);
    const objection = agent.options.planning
      ? objectionToPlanner(agent, call, deny)
      : ((agent.options.readOnly ? objectionIfNotReading(call) : null) ?? objectionTo(call, deny, agent));
    if (objection?.type === 'block') {
      const verdict: ApprovalVerdict = { decision: 'deny', by: 'rule', rule: objection.rule };
      // The denial must not depend on the database.
      this.queue
        .open(this.describe(agent, 'permission', call, objection.rule), verdict)
        .catch(() => undefined);
    }
    return objection;
  }

  /** Whether no deny or ask rule covers the call, or may. */
  isUndisputed(agent: Agent, call: ToolUse): boolean {
    return objectionTo(call, denyRulesFor(agent, this.rules.of(agent).deny, call), agent) === null;
  }

  /** Returns the row: decided already if a rule covers the call, else pending or, if given, recorded as `unruled`. */
  file(
    agent: Agent,
    fields: Pick<NewApproval, 'id' | 'kind' | 'call'>,
    mayUseRules = true,
    unruled?: ApprovalOutcome,
  ): Promise<Approval> {
    const ruling = this.rulingOn(agent, fields);
    const doubted = ruling.outcome === 'doubt' ? ruling.rule : null;
    const row = { ...this.describe(agent, fields.kind, fields.call, doubted), ...fields };
    const verdict = (mayUseRules ? verdictOf(ruling) : undefined) ?? unruled;
    if (verdict) return this.queue.open(row, verdict);
    const { timeout, defaultAction } = this.rules.of(agent);
    const createdAt = new Date();
    const timeoutAt = timeout > 0 ? new Date(createdAt.getTime() + timeout * 1000) : null;
    // What may fall under a deny rule is never allowed by waiting.
    const mayLapseIntoAllow = mayUseRules && ruling.outcome === 'ask';
    const waiting = {
      ...row,
      createdAt,
      timeoutAt,
      defaultAction: mayLapseIntoAllow ? defaultAction : 'deny',
    };
    return this.queue.open(waiting, mayUseRules ? this.attendance.refusalOf(waiting) : undefined);
  }

  /** What the rules say now about a call that is pending. */
  verdictOn(agent: Agent, approval: Approval): ApprovalVerdict | undefined {
    return verdictOf(this.rulingOn(agent, approval));
  }

  private rulingOn(agent: Agent, { kind, call }: Pick<NewApproval, 'kind' | 'call'>): Ruling {
    const { allow, deny: own } = this.rules.of(agent);
    const deny = [...own, ...(agent.options.homeDeny ?? [])];
    if (agent.options.planning)
      return { outcome: objectionToPlanner(agent, call, deny) ? 'deny' : 'allow', rule: PLANNER_RULE };
    // The built-in rules cover only the agent's own tool calls. A command that genie runs for it
    // gets a session of its own, so a `genie` verb in there would escape the caller's limits.
    const builtIn = kind === 'permission' ? BUILT_IN_ALLOW : [];
    const ruling = ruleOn(call, { allow: [...allow, ...builtIn, ...grantedRules(agent, call)], deny }, agent);
    // A sandboxed agent asks about a command or a file only to go outside, and allow rules were not written for that.
    const leaves = agent.options.sandbox && (call.command !== undefined || call.files !== undefined);
    if (leaves && (ruling.outcome === 'allow' || ruling.outcome === 'ask'))
      return { outcome: 'doubt', rule: LEAVES_SANDBOX };
    const isValidation = agent.options.grants?.commands.includes(call.command?.trim() ?? '');
    return ruling.outcome === 'ask' && isValidation
      ? { outcome: 'allow', rule: "the wish's validation" }
      : ruling;
  }

  private describe(agent: Agent, kind: NewApproval['kind'], call: ToolUse, rule: string | null): NewApproval {
    const { id: agentId, name: agentName, workspace, launch } = agent;
    const always = mayGetRules({ kind, call, rule }) ? suggestRules(call, ruleRootsOf(agent)[0]) : [];
    return { workspace, kind, agentId, agentName, launch, call, always, rule };
  }
}

function verdictOf(ruling: Ruling): ApprovalVerdict | undefined {
  if (ruling.outcome === 'allow') return { decision: 'allow', by: 'rule', rule: ruling.rule };
  if (ruling.outcome !== 'deny') return undefined;
  return { decision: 'deny', by: 'rule', rule: ruling.rule, reason: denialText(ruling.rule) };
}

/** A wish's grants, without those for git if this call would take git beyond the worktree. */
function grantedRules(agent: Agent, { command, cwd = agent.cwd }: ToolUse): string[] {
  const { allow = [] } = agent.options.grants ?? {};
  if (allow.length === 0 || command === undefined) return allow;
  const staysInside = gitStaysInside(command, cwd, placeOf(agent), SETTINGS_NAMES);
  return staysInside ? allow : allow.filter((rule) => !/^Bash\(git \w+:\*\)$/.test(rule));
}
