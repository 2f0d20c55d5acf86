import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { LaunchFiles } from '../../state/agents/launch-files';

/** The deny rules in an agent's provider's own settings. The provider can't apply them to what genie does for it. */
export function providerRulesOf(files: LaunchFiles, agent: Agent): string[] {
  const { cwd, workspace, options } = agent;
  const env = files.findEnvironment(agent);
  return (
    (env && providerOf(agent.provider).denyRules?.({ cwd, workspace, env, extraArgs: options.extraArgs })) ??
    []
  );
}
