import { createHash } from 'node:crypto';
import { GenieError, messageOf } from '../../../protocol/errors';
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
import { cameTooLate } from '../driver/dialogs';
import { allowWaiting, rulesToAdd } from './always';
import type { ApprovalDecisions } from './decisions';
import { changesBy } from './file-changes';
import { providerOf } from '../../providers/providers';
import type { RuleChecker } from './rule-checker';
import type { Log } from '../../support/log';
import { refuseIfDecided, type ApprovalQueue } from '../../state/approvals/queue';
import { approvalView } from '../../state/approvals/view';

export interface ApprovalHandlerDependencies {
  paths: GeniePaths;
  registry: AgentRegistry;
  directory: Directory;
  rights: Rights;
  queue: ApprovalQueue;
  decisions: ApprovalDecisions;
  ruleChecker: RuleChecker;
  settings: SettingsReader;
  log: Log;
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
      if (approval.decision === null) signal.throwIfAborted();
      return approvalView(approval);
    },

    async 'approvals/resolve'({ id, decision, by, reason, ...choice }, { caller }) {
      const actor = directory.agentOf(caller);
      const approval = await queue.get(id);
      if (actor) rights.checkVerdict(actor, approval, decision);
      if (choice.always) checkPerson(actor, 'add rules');
      const rules = rulesToAdd(approval, decision, choice);
      // A file that can't take the rules fails the request before anything is decided.
      if (rules) readUserSettings(paths);
      const verdict = { decision, by: actor?.name ?? by ?? caller.kind, reason, rule: rules?.join(', ') };
      await decisions.decide(approval, verdict).catch(async (error: unknown) => {
        if (!cameTooLate(error)) throw error;
        await decisions.recorded(approval);
        refuseIfDecided(approval);
        throw error;
      });
      if (!rules) return approvalView(approval);
      const repository = choice.everywhere ? undefined : approval.workspace;
      try {
        addAllowRules(paths, rules, repository);
      } catch (error) {
        // The trail must not name a rule that the settings lack.
        await queue.amend(approval, { ...verdict, rule: undefined });
        throw new GenieError(
          'invalid_settings',
          `It was allowed once, but no rule was added, since ${paths.settings} could not be changed: ${messageOf(error)}`,
        );
      }
      const allowed = await allowWaiting(deps);
      return { ...approvalView(approval), added: { rules, repository: repository ?? null, allowed } };
    },

    async 'approvals/show'({ id, known }, { caller }) {
      const row = await queue.get(id);
      const asker = registry.get(row.agentId);
      // An agent may not be allowed to read those files. After the decision, they no longer show what was asked.
      if (directory.agentOf(caller) || row.decision || !asker)
        return { approval: approvalView(row), changes: null };
      const files = await changesBy(providerOf(asker.provider).editsOf?.(row.call) ?? []);
      const mark = createHash('sha1').update(JSON.stringify(files)).digest('hex');
      const approval = approvalView(row);
      // The edit may have been allowed and made while the files were being read.
      return { approval, changes: approval.decision || mark === known ? null : { files, mark } };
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
