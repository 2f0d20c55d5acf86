import { GenieError } from '../../../protocol/errors';
import { checkPerson } from '../../agents/approvals/rights';
import type { Directory } from '../../state/agents/directory';
import type { HandlersOf } from '../../system/rpc/handlers';
import { textAt } from '../review/diff';
import type { Checkpoints, SavedCheckpoint } from './checkpoints';
import { checkpointView, shortId } from './view';

export function checkpointHandlers(deps: {
  directory: Directory;
  checkpoints: Checkpoints;
}): HandlersOf<'checkpoints'> {
  const { directory, checkpoints } = deps;

  function treesOf(row: SavedCheckpoint): [before: string, after: string] {
    const store = checkpoints.storeOf(row);
    const end = row.reason === null ? row.endSnapshot : row.snapshot;
    if (end !== null) return [store.read(row.snapshot).tree, store.read(end).tree];
    throw new GenieError(
      'invalid_state',
      `The end of the turn after checkpoint ${shortId(row)} was not saved, so its changes are not known. Leave out the turn to see all changes.`,
    );
  }

  return {
    async 'checkpoints/list'(target, { caller }) {
      return (await checkpoints.list(await directory.find(caller, target))).map(checkpointView);
    },

    async 'checkpoints/file'({ turn, path, ...target }, { caller }) {
      checkPerson(directory.agentOf(caller), 'review changes');
      const row = await checkpoints.find(await directory.find(caller, target), turn);
      const git = checkpoints.storeOf(row).git();
      const [before, after] = treesOf(row);
      return { before: await textAt(git, before, path), after: await textAt(git, after, path) };
    },
  };
}
