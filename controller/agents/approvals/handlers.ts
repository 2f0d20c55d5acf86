import { GenieError } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import type { Directory } from '../../state/agents/directory';
import type { AgentRegistry } from '../../state/agents/registry';
import { matchAgents } from '../../state/agents/resolver';
import { checkPerson, type Rights } from './rights';
import type { Approval } from '../../entities/approval';
import { checkBody } from '../../state/messages/envelope';
import type { HandlersOf } from '../../system/rpc/handlers';
import { addAllowRules } from '../../config/settings/user-file';
import { readUserSettings, type SettingsReader } from '../../config/settings/reader';
import { sameName } from '../../support/names';
import type { ApprovalDecisions } from './decisions';
import type { ApprovalQueue } from '../../state/approvals/queue';
import { approvalView } from '../../state/approvals/view';

export interface ApprovalHandlerDependencies {
  paths: GeniePaths;
  registry: AgentRegistry;
  directory: Directory;
  rights: Rights;
  queue: ApprovalQueue;
  decisions: ApprovalDecisions;
  settings: SettingsReader;
}

export function approvalHandlers(deps: ApprovalHandlerDependencies): HandlersOf<'approvals'> {
  const { paths, registry, directory, rights, queue, decisions, settings } = deps;
  return {
    async 'approvals/request'({ requestId, tool, input, agent: reference, ...params }, { caller }) {
      checkBody(input);
      const requester = directory.agentOf(caller);
      const name = reference ?? requester?.name;
      if (name === undefined) throw new GenieError('usage', 'Say who asks: --agent <name>.');
      const scope = await directory.scopeOf(caller, undefined);
      const [agent] = matchAgents(name, scope, registry.all());
      const { permissions } = settings.forWorkspace(scope.workspace).settings;
      const { timeout = permissions.timeout } = params;
      // An agent must not get its own request allowed by choosing a short time-out and waiting it out.
      const isHurried = requester !== undefined && timeout < permissions.timeout;
      const approval = await queue.open({
        ...(requestId ? { id: requestId } : {}),
        workspace: scope.workspace,
        kind: 'request',
        agentId: agent?.id ?? null,
        agentName: agent?.name ?? name,
        requesterId: requester?.id ?? null,
        call: { tool, input: { preview: input } },
        timeoutAt: timeout > 0 ? new Date(Date.now() + timeout * 1000) : null,
        defaultAction: isHurried ? 'deny' : permissions.defaultAction,
      });
      return { approval: approvalView(approval), timeout, defaultAction: approval.defaultAction };
    },

    async 'approvals/wait'({ id }, { signal }) {
      const approval = await queue.get(id);
      await decisions.decided(approval, signal);
      return approvalView(approval);
    },

    async 'approvals/resolve'({ id, decision, by, reason, always }, { caller }) {
      const actor = directory.agentOf(caller);
      const approval = await queue.get(id);
      if (actor) rights.checkVerdict(actor, approval, decision);
      if (always) checkAlways(approval, decision === 'allow');
      if (always) checkPerson(actor, 'add rules');
      // A file that can't take the rules fails the request before anything is decided.
      if (always) readUserSettings(paths);
      const rule = always ? approval.always.join(', ') : undefined;
      await decisions.decide(approval, { decision, by: actor?.name ?? by ?? caller.kind, reason, rule });
      if (always) addAllowRules(paths, approval.always);
      return approvalView(approval);
    },

    async 'approvals/list'({ agent, all, last }, { caller }) {
      const workspace = await directory.workspaceOf(caller);
      const rows = all
        ? await queue.history(workspace, agent === undefined ? last : undefined)
        : queue.pending().filter((row) => row.workspace === workspace);
      const named = agent === undefined ? [] : matchAgents(agent, { workspace, team: null }, registry.all());
      const isWanted = (row: Approval): boolean =>
        agent === undefined || sameName(row.agentName, agent) || named.some(({ id }) => id === row.agentId);
      return rows
        .filter(isWanted)
        .slice(all && last ? -last : 0)
        .map(approvalView);
    },
  };
}

function checkAlways(approval: Approval, isAllowed: boolean): void {
  if (!isAllowed)
    throw new GenieError('usage', '--always goes with --decision allow. Deny rules go in the settings.');
  if (approval.always.length > 0) return;
  throw new GenieError(
    'unsupported',
    'No rule can cover this: it is a request, or has a substitution, a variable or a redirection. Allow it once, without --always.',
  );
}
