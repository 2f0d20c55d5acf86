import path from 'node:path';
import { workspaceOf as workspaceOfFolder } from '../git/workspace';
import type { Call, HandlersOf } from '../rpc/handlers';
import { TeamCreator, type CreatorDeps } from './creator';

export function teamHandlers(
  deps: CreatorDeps & { workspaceOf: (call: Call) => Promise<string> },
): HandlersOf<'teams'> {
  const { teams, workspaceOf } = deps;
  const creator = new TeamCreator(deps);
  return {
    async 'teams/create'(params, call) {
      const { repo } = params;
      const workspace = await (repo === undefined
        ? workspaceOf(call)
        : workspaceOfFolder(path.resolve(call.caller.cwd, repo)));
      return creator.create(params, workspace, call);
    },
    'teams/list': async ({ all }, call) => teams.list(all ? null : await workspaceOf(call)),
  };
}
