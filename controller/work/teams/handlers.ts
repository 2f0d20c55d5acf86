import { GenieError } from '../../../protocol/errors';
import { checkMode, checkPerson, type Rights } from '../../agents/approvals/rights';
import type { Handlers, HandlersOf } from '../../system/rpc/handlers';
import { checkName } from '../../support/names';
import type { TeamCreator } from './creator';
import type { Disbander } from './disbander';
import { hasBranch } from './leftovers';
import { memberHandlers, type MembersDeps } from './members';
import { spawnHandler } from './solo';

export function teamHandlers(
  deps: MembersDeps & { creator: TeamCreator; disbander: Disbander; rights: Rights },
): HandlersOf<'teams'> & Pick<Handlers, 'agents/spawn' | 'names/check'> {
  const { teams, directory, creator, disbander } = deps;
  return {
    ...memberHandlers(deps),
    'agents/spawn': spawnHandler(deps),
    async 'teams/create'(params, call) {
      const actor = directory.agentOf(call.caller);
      if (params.budget) checkPerson(actor, 'set a budget');
      checkMode(actor, params.permissionMode, actor);
      return creator.create(params, await directory.workspaceOf(call.caller, params.repo), call);
    },
    async 'names/check'({ kind, name, env }, { caller }) {
      try {
        checkName(kind, name);
        if (kind === 'team') await creator.checkFree(name, await directory.workspaceOf(caller), caller, env);
        return { problem: null };
      } catch (error) {
        if (error instanceof GenieError && ['invalid_name', 'already_exists'].includes(error.code))
          return { problem: error.message };
        throw error;
      }
    },
    async 'teams/list'({ all }, { caller }) {
      if (!all) return teams.list(await directory.workspaceOf(caller));
      return [...teams.list(null), ...(await teams.disbanded()).map((team) => teams.viewOf(team))];
    },
    async 'teams/disband'({ team: name, force = false }, { caller }) {
      checkPerson(directory.agentOf(caller), 'disband a team');
      const team = await teams.getEver(name);
      const hadBranch = await hasBranch(teams.gitOf(team), team);
      const { rescued } = await disbander.disband(team, { force });
      const isBranchKept = await hasBranch(teams.gitOf(team), team);
      return { team: teams.viewOf(team), rescued, isBranchKept, isBranchDeleted: hadBranch && !isBranchKept };
    },
  };
}
