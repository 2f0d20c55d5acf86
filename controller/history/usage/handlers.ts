import { GenieError } from '../../../protocol/errors';
import type { Caller } from '../../../protocol/methods/define';
import type { BudgetResult } from '../../../protocol/methods/usage';
import { refuseIfKilled } from '../../state/agents/directory';
import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { HandlersOf } from '../../system/rpc/handlers';
import type { SettingsReader } from '../../config/settings/reader';
import type { Teams } from '../../state/teams/teams';
import { asOwner, type BudgetOwner, type Budgets } from './budgets';
import type { Ledger } from '../transcripts/ledger';
import { warningsOf } from './limits';
import type { Meter } from './meter';
import { selectIndexed, type Selection, type SelectionDependencies } from '../transcripts/usage-selection';
import { parseSince } from '../../support/since';

export interface UsageHandlerDependencies extends SelectionDependencies {
  teams: Teams;
  settings: SettingsReader;
  ledger: Ledger;
  budgets: Budgets;
  meter: Meter;
}

export function usageHandlers(deps: UsageHandlerDependencies): HandlersOf<'usage' | 'budgets'> {
  const { directory, teams, settings, ledger, budgets, meter } = deps;

  async function ownerOf({ agent, team }: Selection, caller: Caller): Promise<BudgetOwner> {
    if (agent !== undefined) return asOwner('agent', await directory.find(caller, { agent, team }));
    if (team !== undefined) return asOwner('team', teams.get(team));
    throw new GenieError('usage', 'Name an agent or a team.');
  }

  async function describe(owner: BudgetOwner, target: Selection, caller: Caller): Promise<BudgetResult> {
    const { agents, warnings } = await selectIndexed(deps, target, caller);
    const living = agents.filter(({ status }) => status !== 'killed');
    const apart = deps.registry.all().filter(({ options }) => options.paidBy?.includes(owner.id));
    await Promise.all([
      ...living.map((agent) => meter.publish(agent)),
      ...apart.map((agent) => meter.read(agent)),
    ]);
    const budget = await budgets.standingOf(owner);
    // Throws for broken settings, so that the user hears of them.
    settings.forWorkspace(owner.workspace);
    warnings.push(...warningsOf(budget));
    const heldByOther = budget.state === 'exhausted' ? [] : living.flatMap((agent) => agent.hold?.text ?? []);
    return { budget, warnings: [...warnings, ...new Set(heldByOther)] };
  }

  return {
    async 'usage/report'({ since, ...selection }, { caller }) {
      const from = since === undefined ? null : parseSince(since, new Date());
      const prices = settings.forWorkspace(await directory.workspaceOf(caller)).settings;
      const { agents, warnings } = await selectIndexed(deps, selection, caller);
      const totals = await ledger.report(
        agents.map(({ id }) => id),
        from,
        prices,
      );
      const rows = agents.flatMap(({ id, name, team }) =>
        totals.filter(({ agentId }) => agentId === id).map((total) => ({ agent: name, team, ...total })),
      );
      return { rows, warnings };
    },

    'budgets/get': async (target, { caller }) => describe(await ownerOf(target, caller), target, caller),

    async 'budgets/set'({ tokens, usd, reset = false, ...target }, { caller }) {
      if (directory.agentOf(caller)) {
        throw new GenieError('forbidden', 'Only people set budgets. Ask the person you work for to do it.');
      }
      if (target.agent !== undefined)
        checkCanSpend(await directory.find(caller, { ...target, agent: target.agent }));
      const owner = await ownerOf(target, caller);
      // Throws for broken settings before anything has changed.
      settings.forWorkspace(owner.workspace);
      await budgets.set(owner, { tokens, usd }, { reset });
      return describe(owner, target, caller);
    },
  };
}

function checkCanSpend(agent: Agent): void {
  refuseIfKilled(agent);
  if (providerOf(agent.provider).converses) return;
  throw new GenieError('unsupported', `"${agent.name}" is a shell, which uses no tokens. Name an agent.`);
}
