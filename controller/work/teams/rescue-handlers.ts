import path from 'node:path';
import { checkPerson } from '../../agents/approvals/rights';
import type { Directory } from '../../state/agents/directory';
import type { HandlersOf } from '../../system/rpc/handlers';
import type { Trash } from './trash';

export function rescueHandlers({
  trash,
  directory,
}: {
  trash: Trash;
  directory: Directory;
}): HandlersOf<'rescue'> {
  return {
    'rescue/list'(params, { caller }) {
      checkPerson(directory.agentOf(caller), 'look into the trash');
      return trash.list(params);
    },
    'rescue/restore'({ name, to }, { caller }) {
      checkPerson(directory.agentOf(caller), 'restore a worktree');
      return trash.restore(name, to === undefined ? undefined : path.resolve(caller.cwd, to));
    },
    async 'rescue/free'({ names, unsaved = false, dryRun = false }, { caller }) {
      checkPerson(directory.agentOf(caller), 'delete from the trash');
      return trash.free(names ? { names } : { workspace: await directory.workspaceOf(caller) }, {
        unsaved,
        dryRun,
      });
    },
  };
}
