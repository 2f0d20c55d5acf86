import { describeLeftOut, type Diff } from '../../../protocol/checkpoints';
import { GenieError } from '../../../protocol/errors';
import type { Caller } from '../../../protocol/methods/define';
import { oneLine } from '../../../protocol/text';
import { checkPerson } from '../../agents/approvals/rights';
import type { Agent } from '../../entities/agent';
import { someOf } from '../../system/git/changes';
import { inertGit } from '../../system/git/inert';
import { notableGaps } from '../../system/git/snapshots/compare';
import { topOf } from '../../system/git/snapshots/repository';
import type { Snapshot } from '../../system/git/snapshots/store';
import type { HandlersOf } from '../../system/rpc/handlers';
import { textAt } from '../review/diff';
import { baseOf, gitOf, workOf, type Subject, type WorkDependencies } from '../review/work';
import type { Checkpoints, SavedCheckpoint } from './checkpoints';
import { storeNameOf } from './draft';
import { patchOf } from './patch';
import { checkReach, readableBy, type ReachDependencies } from './reach';
import { checkpointView, shortId } from './view';
import { wholeDiff } from './whole-diff';

interface CheckpointDependencies extends WorkDependencies, ReachDependencies {
  checkpoints: Checkpoints;
}

export function checkpointHandlers(deps: CheckpointDependencies): HandlersOf<'checkpoints'> {
  const { directory, teams, checkpoints } = deps;

  function sidesOf(row: SavedCheckpoint): [before: Snapshot, after: Snapshot] {
    const store = checkpoints.storeOf(row);
    const end = row.reason === null ? row.endSnapshot : row.snapshot;
    if (end !== null) return [store.read(row.snapshot), store.read(end)];
    throw new GenieError(
      'invalid_state',
      `The end of the turn after checkpoint ${shortId(row)} was not saved, so its changes are not known. Leave out the turn to see all changes.`,
    );
  }

  /** The agent that is named or, in a team, the one that has this checkpoint. */
  async function ownerOf(turn: string, { agent, team }: Subject, caller: Caller): Promise<Agent> {
    if (agent !== undefined) return directory.find(caller, { agent, team });
    if (team === undefined) throw new GenieError('usage', 'Name an agent or a team.');
    const { name } = teams.get(team);
    const owner = await checkpoints.ownerOf(turn);
    if (owner?.team === name) return owner;
    throw new GenieError(
      'not_found',
      `No agent of the team "${name}" has a checkpoint "${oneLine(turn, 60)}". 'genie checkpoints <agent>' lists an agent's.`,
    );
  }

  async function turnDiff(agent: Agent, turn: string, reader: Agent | undefined): Promise<Diff> {
    checkReach(reader, agent);
    const row = await checkpoints.find(agent, turn);
    const sides = sidesOf(row);
    const folder = topOf(agent.cwd) ?? agent.cwd;
    const git = checkpoints.storeOf(row).git();
    const gaps = sides.flatMap(notableGaps);
    // A file that only one side holds, for its size, would look added or deleted.
    const files = row.changes.filter((file) => !gaps.some((gap) => gap.path === file.path));
    const comparison = { git, sides: sides.map(({ tree }) => tree), files };
    const { patch, warnings } = await patchOf([comparison], readableBy(deps, reader, folder));
    if (gaps.length > 0)
      warnings.push(`Checkpoints leave out ${someOf([...new Set(gaps.map(describeLeftOut))])}.`);
    return { folder, files: row.changes, patch, warnings };
  }

  return {
    async 'checkpoints/list'(target, { caller }) {
      const agent = await directory.find(caller, target);
      checkReach(directory.agentOf(caller), agent);
      return (await checkpoints.list(agent)).map((row) => checkpointView(row, agent.options.rewinds));
    },

    async 'checkpoints/file'({ turn, path, ...target }, { caller }) {
      checkPerson(directory.agentOf(caller), 'review changes');
      const row = await checkpoints.find(await directory.find(caller, target), turn);
      const textIn = async (snapshot: Snapshot): Promise<string> => {
        const gap = notableGaps(snapshot).find((one) => one.path === path);
        return gap
          ? `(not saved: ${describeLeftOut(gap)})\n`
          : textAt(checkpoints.storeOf(row).git(), snapshot.tree, path);
      };
      const [before, after] = sidesOf(row);
      return { before: await textIn(before), after: await textIn(after) };
    },

    async 'checkpoints/diff'({ turn, ...subject }, { caller }) {
      const reader = directory.agentOf(caller);
      if (turn !== undefined) return turnDiff(await ownerOf(turn, subject, caller), turn, reader);
      const work = await workOf(deps, subject, caller);
      const owner = work.team ?? work.agent;
      checkReach(reader, owner);
      const usual = await gitOf(deps, work);
      // A sandboxed reader may share that checkout, and have written the script of one of its filters.
      const git = reader?.options.sandbox && !usual.guard ? inertGit(usual.cwd) : usual;
      const store = checkpoints.stores.named(storeNameOf(owner));
      return wholeDiff(git, await baseOf(work, git), store, readableBy(deps, reader, git.cwd));
    },
  };
}
