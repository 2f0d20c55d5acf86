import { GenieError } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import type { Directory } from '../../state/agents/directory';
import type { HandlersOf } from '../../system/rpc/handlers';
import type { AgentRules } from './agent-rules';
import { checkPerson } from './rights';

export function ruleHandlers(deps: { directory: Directory; rules: AgentRules }): HandlersOf<'rules'> {
  const { directory, rules } = deps;
  return {
    'rules/kept': async (_params, { caller }) => rules.kept(await directory.workspaceOf(caller)),

    async 'rules/lift'({ rules: named }, { caller }) {
      checkPerson(directory.agentOf(caller), 'lift deny rules');
      const workspace = await directory.workspaceOf(caller);
      const kept = rules.kept(workspace);
      const unknown = named?.find((name) => !kept.some(({ rule }) => rule === name));
      if (unknown !== undefined) {
        throw new GenieError(
          'not_found',
          `"${oneLine(unknown, 200)}" is no kept rule in ${workspace}. If a settings file or a profile still has it, take it out there first. 'genie rules list' shows the kept ones.`,
        );
      }
      const lifted = kept.filter(({ rule }) => named?.includes(rule) ?? true);
      rules.lift(
        workspace,
        lifted.map(({ rule }) => rule),
      );
      return { lifted };
    },
  };
}
