// What becomes of a run when its wish is read again. A group is known by the work that it asks for, not by its number.
import { isDeepStrictEqual } from 'node:util';
import type { Omission } from '../../../protocol/wishes';
import * as say from './notices';
import { workIn } from './parser/work';
import {
  groupFields,
  isFinished,
  newTask,
  suiteOf,
  unreviewed,
  withNotice,
  type Group,
  type Run,
  type Task,
} from '../../domain/run';

export interface Reading {
  groups: Group[];
  reviewers: string[];
  omissions: Omission[];
}

/**
 * The run after a reload. Finished work stays finished even if renumbered, new work runs, and an agent is
 * told of an edit to its group.
 */
export function reloaded(run: Run, { groups, reviewers, omissions }: Reading): Run {
  const old = run.tasks.filter(({ kind }) => kind === 'group');
  const works = new Map([...old, ...groups].map((each) => [each, workIn(each.text)]));
  const isSame = (task: Task, group: Group): boolean => works.get(task) === works.get(group);
  const isStillWanted = (task: Task): boolean => groups.some((group) => isSame(task, group));
  const origins = pair(groups, old, [
    (task, group) => task.id === group.id && isSame(task, group),
    (task, group) => isFinished(task) && isSame(task, group),
    (task, group) => task.id === group.id && !isFinished(task) && !isStillWanted(task),
  ]);
  // An agent's id is made of its group's id and a round, so a number that is used again needs a new round.
  const round = Math.max(0, ...old.map((task) => task.round)) + 1;

  const base = unreviewed(run);
  const kept = new Set(groups.filter((group) => origins.get(group)?.id === group.id).map(({ id }) => id));
  const outbox = base.outbox.filter(({ task }) => !old.some(({ id }) => id === task && !kept.has(id)));
  let next: Run = { ...base, outbox, reviewers, omissions, finalCheck: null };

  const renewed = groups.map((group): Task => {
    const origin = origins.get(group);
    const task = origin ? revisedBy(origin, group) : newTask({ kind: 'group', ...groupFields(group) });
    if (origin?.id !== group.id) {
      const earlier = old.find(({ id }) => id === group.id);
      return { ...task, round, leftOver: earlier ? leftOverOf(earlier) : null };
    }
    if (origin.agent === null || isFinished(origin) || origin.text === group.text) return task;
    next = withNotice(next, task.id, say.changedGroup(group.text));
    return task.state === 'validating' && !isSame(origin, group)
      ? { ...task, state: 'working', passedMerge: undefined }
      : task;
  });

  const taken = new Set([...groups, ...run.tasks].map(({ id }) => id));
  const paired = new Set(origins.values());
  const former = old.flatMap((task): Task[] => {
    const isReplaced = groups.some(({ id }) => id === task.id);
    if (!paired.has(task) && task.state === 'merged') {
      // Its work is on the branch, so its evidence and its concerns stay too.
      const moved = isReplaced && { id: freeId(task.id, taken), leftOver: null };
      return [{ ...task, ...moved, standing: 'dropped', dependsOn: [] }];
    }
    if (isReplaced) return [];
    const leftOver = leftOverOf(task);
    const isRenumbered = task.standing === 'renumbered' || paired.has(task) || isStillWanted(task);
    if (isRenumbered && leftOver === null) return [];
    const standing = isRenumbered ? 'renumbered' : 'dropped';
    return [{ ...task, state: 'skipped', standing, dependsOn: [], held: [], reason: null, leftOver }];
  });
  return { ...next, tasks: [...renewed, ...former, ...base.tasks.filter(({ kind }) => kind !== 'group')] };
}

/** Pairs each group with the old task that it continues, by the first rule that matches a task not yet paired. */
function pair(
  groups: Group[],
  tasks: Task[],
  rules: ((task: Task, group: Group) => boolean)[],
): Map<Group, Task> {
  // A group that was taken out before it was done starts anew when it comes back.
  const free = new Set(tasks.filter(({ standing, state }) => standing === 'planned' || state === 'merged'));
  const origins = new Map<Group, Task>();
  for (const rule of rules) {
    for (const group of groups.filter((each) => !origins.has(each))) {
      const origin = [...free].find((task) => rule(task, group));
      if (origin && free.delete(origin)) origins.set(group, origin);
    }
  }
  return origins;
}

function revisedBy(task: Task, group: Group): Task {
  const hasSameChecks = isDeepStrictEqual(suiteOf(task), group.checks);
  return {
    ...task,
    ...groupFields(group),
    ...(hasSameChecks ? { checks: task.checks } : { isMeasured: false }),
    standing: 'planned',
    state: task.state === 'ready' ? 'waiting' : task.state,
  };
}

/** The round whose agent and worktree have to go when this task gives up its id. */
function leftOverOf(task: Task): number | null {
  return task.leftOver ?? (isFinished(task) ? null : task.round);
}

function freeId(id: string, taken: Set<string>): string {
  let free = `${id}-old`;
  for (let number = 2; taken.has(free); number++) free = `${id}-old-${number}`;
  taken.add(free);
  return free;
}

/** A warning for each number that was merged, and now stands for other work. */
export function reopenedGroups(before: Run, after: Run): string[] {
  return before.tasks
    .filter(
      ({ id, state }) => state === 'merged' && after.tasks.some((now) => now.id === id && !isFinished(now)),
    )
    .map(
      ({ id }) => `Group ${id} now asks for other work than what was merged under that number, so it runs.`,
    );
}
