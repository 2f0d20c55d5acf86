import { GenieError } from '../../../protocol/errors';
import type { AllowRule } from '../../../protocol/methods/rules';
import type { GeniePaths } from '../../../protocol/paths';
import { oneLine } from '../../../protocol/text';
import { allowRulesOf, removeAllowRules } from '../../config/settings/user-file';
import type { Directory } from '../../state/agents/directory';
import type { HandlersOf } from '../../system/rpc/handlers';
import type { AgentRules } from './agent-rules';
import { checkPerson } from './rights';

export function ruleHandlers(deps: {
  paths: GeniePaths;
  directory: Directory;
  rules: AgentRules;
}): HandlersOf<'rules'> {
  const { paths, directory, rules } = deps;
  const allowedIn = (workspace: string): AllowRule[] =>
    [workspace, undefined].flatMap((scope) =>
      allowRulesOf(paths, scope).map((rule) => ({ rule, repository: scope ?? null })),
    );
  return {
    'rules/allowed': async (_params, { caller }) => allowedIn(await directory.workspaceOf(caller)),

    async 'rules/remove'({ rules: named }, { caller }) {
      checkPerson(directory.agentOf(caller), 'remove rules');
      const workspace = await directory.workspaceOf(caller);
      const removed = allowedIn(workspace).filter(({ rule }) => named.includes(rule));
      const unknown = named.find((name) => !removed.some(({ rule }) => rule === name));
      if (unknown !== undefined) {
        throw new GenieError(
          'not_found',
          `"${oneLine(unknown, 200)}" is none of your allow rules in ${workspace}. 'genie rules allowed' shows them.`,
        );
      }
      for (const scope of [workspace, undefined]) removeAllowRules(paths, named, scope);
      return { removed };
    },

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
