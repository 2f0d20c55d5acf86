import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { canonical, type GeniePaths } from '../../../protocol/paths';
import { accessTo } from '../../domain/sandbox';
import type { ToolUse } from '../../domain/tool-use';
import type { LaunchFiles } from '../../state/agents/launch-files';
import { attachmentsOf } from '../../state/messages/attachments';
import { policyOf } from '../../state/sandboxes/places';
import { isWithin } from '../../support/files';
import type { AgentRules } from './agent-rules';
import type { ApprovalDecisions, Asking } from './decisions';
import { breadthOf, breadthOfMode } from './modes';
import { objectionTo } from './policy';
import { providerRulesOf } from './provider-rules';

export interface ReadingDependencies {
  paths: GeniePaths;
  files: LaunchFiles;
  rules: AgentRules;
  decisions: ApprovalDecisions;
}

/** Returns once the agent may have the controller read a file for it: where it could read that file itself. */
export async function checkReading(
  { paths, files, rules, decisions }: ReadingDependencies,
  asking: Asking,
  named: string,
  real: string,
): Promise<void> {
  const { agent } = asking;
  const { cwd, options } = agent;
  const refuse = (why: string): never => {
    throw new GenieError('forbidden', `You may not send ${named}: ${why}. Nothing was sent.`);
  };
  if (!files.findEnvironment(agent)) refuse('it is on another host than you');
  // There the controller would read its own memory and environment.
  if (isWithin('/proc', real)) refuse('it describes a process');

  const call: ToolUse = {
    tool: 'Read',
    input: { file_path: real },
    files: { access: 'Read', paths: [...new Set([named, real])] },
  };
  const objection = objectionTo(call, [...rules.of(agent).deny, ...providerRulesOf(files, agent)], agent);
  if (objection) refuse(`the rule ${objection.rule} stands against reading it`);

  if (options.sandbox) {
    const policy = policyOf(paths, agent.id);
    // A link in a hidden folder is hidden too, wherever it leads.
    const places = [path.join(canonical(path.dirname(named)), path.basename(named)), real];
    if (!policy || places.some((place) => accessTo(policy, place) === 'none'))
      refuse('your sandbox hides it');
    return;
  }
  const isOwn = [cwd, attachmentsOf(paths, agent.id)].some((folder) => isWithin(canonical(folder), real));
  if (!isOwn && breadthOf(agent) < breadthOfMode('bypassPermissions'))
    await decisions.requireConsent(asking, call);
}
