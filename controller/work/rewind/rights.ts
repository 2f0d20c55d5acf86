// What an agent may rewind. A rewind writes files and moves a branch, which it may not be allowed to do itself.
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import type { Asking } from '../../agents/approvals/decisions';
import { breadthOf, breadthOfMode } from '../../agents/approvals/modes';
import { objectionTo } from '../../agents/approvals/policy';
import { providerRulesOf } from '../../agents/approvals/provider-rules';
import { checkPerson, shellCall, type Rights } from '../../agents/approvals/rights';
import type { RuleChecker } from '../../agents/approvals/rule-checker';
import type { ToolUse } from '../../domain/tool-use';
import type { Agent } from '../../entities/agent';
import { SETTINGS_NAMES } from '../../providers/providers';
import type { LaunchFiles } from '../../state/agents/launch-files';
import { someOf } from '../../system/git/changes';
import { topOf } from '../../system/git/snapshots/repository';
import type { Planned } from './planner';

export interface RightsDependencies {
  rights: Rights;
  files: LaunchFiles;
  ruleChecker: Pick<RuleChecker, 'isUndisputed'>;
}

export function checkMayRewind({ rights }: RightsDependencies, actor: Agent | undefined, agent: Agent): void {
  if (actor?.id === agent.id) checkPerson(actor, 'rewind itself');
  rights.checkManage(actor, agent);
}

/** All that `checkAllowed` goes by. */
export function subjectsOf({ plan, neighbours }: Planned): string[] {
  return [
    ...plan.files.map((file) => `the file ${file.path}`),
    ...[...plan.commits, ...plan.restoredCommits].map(({ id }) => `the commit ${id.slice(0, 12)}`),
    ...neighbours.map(({ id, name }) => `the work of ${name} (${id.slice(0, 8)})`),
  ];
}

/** Throws if a plan goes beyond the one that an agent's rights were checked for. */
export function checkCleared(planned: Planned, cleared: string[] | undefined): void {
  if (!cleared) return;
  const known = new Set(cleared);
  const more = subjectsOf(planned).filter((subject) => !known.has(subject));
  if (more.length === 0) return;
  throw new GenieError(
    'invalid_state',
    `Nothing was changed. Since your rights were checked, the rewind has come to cover ${someOf(more)} too. Interrupt "${planned.plan.agent.name}", then try again.`,
  );
}

/** Returns once the asking agent may carry out the plan; else throws. */
export async function checkAllowed(
  { rights, ruleChecker, files }: RightsDependencies,
  asking: Asking,
  agent: Agent,
  { plan, objections, neighbours, top }: Planned,
): Promise<void> {
  const actor = asking.agent;
  const isItsOwn =
    objections.every((objection) => objection === 'neighbours') &&
    neighbours.every((other) => rights.mayManage(actor, other));
  if (!isItsOwn) checkPerson(actor, `force this rewind. ${plan.needsForce.join(' ').replace(/\.$/, '')}`);

  const movesBranch = plan.commits.length + plan.restoredCommits.length > 0;
  if (plan.files.length === 0 && !movesBranch) return;
  // Its rules name places in its own checkout, and hold for the same places in this one.
  const paths = plan.files.flatMap((file) =>
    [top, topOf(actor.cwd) ?? top].map((root) => path.join(root, file.path)),
  );
  const calls: ToolUse[] = [
    { tool: 'Edit', input: {}, files: { access: 'Edit', paths } },
    ...(movesBranch ? [shellCall('git reset --hard')] : []),
  ];
  const isUndisputed = (call: ToolUse): boolean =>
    ruleChecker.isUndisputed(actor, call) && objectionTo(call, providerRulesOf(files, actor), actor) === null;
  if (actor.options.readOnly || !calls.every(isUndisputed)) {
    throw new GenieError(
      'forbidden',
      `The rules of "${actor.name}" do not let it make the changes of this rewind. Ask the person you work for to do it.`,
    );
  }
  const editsUnasked = actor.options.sandbox
    ? agent.options.sandbox
    : breadthOf(actor) >= Math.max(breadthOf(agent), breadthOfMode('acceptEdits'));
  // Its sandbox closes a provider's settings, whose earlier state may allow more.
  const changesSettings = plan.files.some((file) =>
    file.path.split('/').some((name) => SETTINGS_NAMES.includes(name)),
  );
  // Only a request for approval is held against the rules that it has on another host.
  if (editsUnasked && !changesSettings && !actor.options.homeDeny?.length) return;
  const changes = [
    ...plan.files.map((file) => file.path),
    ...[...plan.commits, ...plan.restoredCommits].map(({ id }) => `commit ${id.slice(0, 8)}`),
  ];
  await rights.consent(
    asking,
    `Rewind "${agent.name}" to ${plan.to}, which changes ${someOf(changes, Infinity)}`,
  );
}
