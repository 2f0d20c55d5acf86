// Works out what a rewind would change, and what stands in its way. It changes nothing.
import path from 'node:path';
import { SETUP_SOURCE } from '../../../protocol/agents';
import { describeLeftOut, type LeftOut } from '../../../protocol/checkpoints';
import type { RewindCommit, RewindPlan } from '../../../protocol/methods/rewinds';
import { oneLine, plural } from '../../../protocol/text';
import type { Objection } from '../../domain/rewinds';
import type { Agent } from '../../entities/agent';
import type { Checkpoint } from '../../entities/checkpoint';
import { providerOf } from '../../providers/providers';
import type { AgentLogs } from '../../state/agents/agent-logs';
import type { AgentRegistry } from '../../state/agents/registry';
import { viewOf } from '../../state/agents/view';
import type { WorktreeRows } from '../../state/teams/worktree-rows';
import { someOf } from '../../system/git/changes';
import { shortRef } from '../../system/git/checkouts';
import { shownPath } from '../../system/git/snapshots/paths';
import { repositoryAt, requireTop, topOf } from '../../system/git/snapshots/repository';
import { previewRestore } from '../../system/git/snapshots/restore';
import { headIn, type Head, type Snapshot, type SnapshotStore } from '../../system/git/snapshots/store';
import type { Checkpoints, SavedCheckpoint } from '../checkpoints/checkpoints';
import { shortId } from '../checkpoints/view';
import { aroundOthers } from './around-others';
import { nestedCommits, planCommits, type CommitPlan, type CommitQuestion } from './commits';
import { cutOf } from './conversation';
import { toolTimesOf } from './tool-times';
import { checkWish, type WishGuardDependencies } from './wish-guard';

export interface PlannerDependencies extends WishGuardDependencies {
  registry: AgentRegistry;
  logs: AgentLogs;
  worktreeRows: WorktreeRows;
  checkpoints: Checkpoints;
}

export interface Planned {
  plan: RewindPlan;
  /** One for each of the plan's `needsForce`. */
  objections: Objection[];
  top: string;
  /** The others who work, or have worked since, in the same checkout. */
  neighbours: Agent[];
  /** Other people's commits, which stay. The latest first. */
  foreign: string[];
  /** Those of the plan's warnings that do not depend on how the restore goes. */
  aboutBranch: string[];
}

export async function planRewind(
  deps: PlannerDependencies,
  agent: Agent,
  checkpoint: SavedCheckpoint,
  now: Snapshot,
): Promise<Planned> {
  const { teams, worktreeRows, checkpoints, logs } = deps;
  const store = checkpoints.storeOf(checkpoint);
  const then = store.read(checkpoint.snapshot);
  const top = requireTop(agent.cwd);
  const { git } = repositoryAt(top);
  const worktree = worktreeRows.at(agent.cwd);
  const team = worktree && teams.find(worktree.team);
  const isOnTask = checkWish(deps, agent, checkpoint, headIn(now).head);
  const preview = (to: Snapshot): ReturnType<typeof previewRestore> =>
    previewRestore(store, { folder: agent.cwd, from: now.id, to: to.id });
  // First, since it throws for a checkout that can't go back at all.
  const plain = await preview(then);

  const tops = now.repositories.map(({ folder }) => path.resolve(top, shownPath(folder)));
  const neighbours = await neighboursOf(deps.registry, agent, [...tops, worktree?.path ?? top], checkpoint);
  const merged = team?.merges?.map(({ tip }) => tip) ?? [];
  const isCommittedFor = isOnTask || team?.phase === 'done' || merged.length > 0;
  const rows = await checkpoints.list(agent);
  const circumstances = {
    isShared: !worktree || neighbours.length > 0,
    toolTimes: () => toolTimesOf(agent, logs.logsOf(agent.id)),
  };
  const commits = await planCommits({
    ...circumstances,
    git,
    now: headIn(now),
    then: headIn(then),
    moves: movesOf(store, rows, now, { folder: '', isCommittedFor }),
    teamBranches: team ? [team.branch, team.base] : [],
    handedOver: team?.prPushed ? [...merged, team.prPushed] : merged,
  });
  const inside = await nestedCommits(top, plain.commits, (folder) => ({
    ...circumstances,
    now: headIn(now, folder),
    then: headIn(then, folder),
    moves: movesOf(store, rows, now, { folder, isCommittedFor: false }),
  }));
  const published = [...commits.published, ...inside.published];
  const foreign = commits.foreign.map(({ id }) => id);
  const outcome =
    foreign.length === 0 ? plain : await preview(await aroundOthers(store, git, { now, then }, foreign));
  const reasons: Record<Objection, string | false> = {
    user:
      !worktree &&
      `${oneLine(top, 300)} is the user's own checkout, so changes that are not the agent's may go too.`,
    neighbours:
      neighbours.length > 0 &&
      `It shares its folder with ${someOf(neighbours.map(({ name }) => name))}, whose changes go too.`,
    foreign:
      foreign.length > 0 &&
      `Someone else has committed since: ${listed(commits.foreign)}. The branch goes back no further, and the files that those commits change stay as they are.`,
    'foreign-inside':
      inside.foreign.length > 0 &&
      `Someone else has committed in a submodule or a nested repository: ${listed(inside.foreign)}. That goes too, and the undo has it.`,
    published:
      published.length > 0 &&
      `Already pushed or merged: ${listed(published)}. Only the agent's own branch goes back.`,
  };
  const objections = (Object.keys(reasons) as Objection[]).filter((objection) => reasons[objection]);
  const nested = outcome.commits.filter(({ folder }) => folder !== '');
  const aboutBranch = branchWarnings(headIn(now), headIn(then), commits);
  const plan: RewindPlan = {
    agent: viewOf(agent),
    to: shortId(checkpoint),
    files: outcome.files,
    commits: [
      ...commits.leaving,
      ...nested.map(({ folder, id, subject }) => ({ id, subject: `${folder}: ${subject}` })),
    ],
    restoredCommits: commits.returning,
    conversation: (await cutOf(agent, checkpoint)).isResumable ? 'rewound' : 'told',
    needsForce: Object.values(reasons).filter((reason) => reason !== false),
    warnings: [...aboutBranch, ...keptWarnings(outcome.kept)],
  };
  return { plan, objections, top, neighbours, foreign, aboutBranch };
}

export function keptWarnings(kept: LeftOut[]): string[] {
  return kept.length > 0 ? [`Left as they are: ${someOf(kept.map(describeLeftOut), 20)}.`] : [];
}

async function neighboursOf(
  registry: AgentRegistry,
  agent: Agent,
  tops: string[],
  { createdAt }: Checkpoint,
): Promise<Agent[]> {
  const mayHaveWorked = ({ status, since, provider }: Agent): boolean =>
    since > createdAt || status === 'running' || (status !== 'killed' && providerOf(provider).converses);
  return [...registry.all(), ...(await registry.killed())].filter(
    (other) =>
      other.id !== agent.id &&
      other.source !== SETUP_SOURCE &&
      mayHaveWorked(other) &&
      tops.includes(topOf(other.cwd) ?? ''),
  );
}

/** Where genie commits what an agent has left, a commit after its turn that comes with no edit is the agent's too. */
function movesOf(
  store: SnapshotStore,
  rows: Checkpoint[],
  now: Snapshot,
  { folder, isCommittedFor }: { folder: string; isCommittedFor: boolean },
): CommitQuestion['moves'] {
  const read = (id: string | null): Snapshot | undefined =>
    id !== null && store.has(id) ? store.read(id) : undefined;
  const starts = rows.map(({ snapshot }) => read(snapshot));
  return rows.flatMap((row, index) => {
    if (row.reason !== null) return [];
    const next = starts.slice(index + 1).find(Boolean) ?? now;
    const ended = row.isOpen ? next : (read(row.endSnapshot) ?? next);
    const from = headIn(starts[index] ?? starts.slice(0, index).findLast(Boolean) ?? ended, folder).head;
    const to = headIn(isCommittedFor && ended.tree === next.tree ? next : ended, folder).head;
    return to === null || to === from ? [] : [{ from, to }];
  });
}

function branchWarnings(now: Head, then: Head, { borrowed }: CommitPlan): string[] {
  const named = (ref: string | null): string =>
    ref === null ? 'a detached HEAD' : oneLine(shortRef(ref), 200);
  const stays = now.branch === null ? '' : ` The branch ${named(now.branch)} stays as it is.`;
  return [
    ...(now.branch === then.branch ? [] : [`The checkout goes back to ${named(then.branch)}.${stays}`]),
    ...(borrowed === 0
      ? []
      : [`Its branch loses ${plural(borrowed, 'commit')} taken in from other branches, which keep them.`]),
  ];
}

function listed(commits: RewindCommit[]): string {
  return someOf(
    commits.map(({ id, subject }) => `${id.slice(0, 8)} "${oneLine(subject, 60)}"`),
    3,
  );
}
