import { REMEDY_OPENING, type RunDetails, type TaskView, type TeamStatus } from '../../protocol/runs';
import { oneLine } from '../../protocol/text';
import type { AgentRegistry } from '../agents/registry';
import { viewOf } from '../agents/view';
import type { Team } from '../entities/team';
import type { SharedTask } from '../providers/team-channel';
import { agentIdOf, type TeamRun } from './context';
import { isAllMerged, isFinished, workOf, type Run, type Task } from './run';
import { phaseOf } from './scheduler';

/** `pauseOf` tells what holds up a task's start, if anything does. */
export function statusOf(
  team: Team,
  current: TeamRun | undefined,
  registry: Pick<AgentRegistry, 'get'>,
  pauseOf: (task: Task) => string | null,
): TeamStatus {
  const basics = { team: team.name, title: current?.wish?.title ?? null, branch: team.branch, pr: team.pr };
  if (!current || team.phase === 'disbanded')
    return {
      ...basics,
      phase: team.phase,
      reason: team.reason,
      activity: null,
      groups: [],
      fixes: [],
      reviews: [],
    };
  const { run } = current;
  const { phase, reason } = phaseOf(run);
  const ofKind = (wanted: Task['kind']): Task[] => run.tasks.filter(({ kind }) => kind === wanted);
  const finished = new Set(run.tasks.filter(isFinished).map(({ id }) => id));

  function detailOf(task: Task): string | null {
    const agent = task.agent === null || !current ? undefined : registry.get(agentIdOf(current, task));
    switch (task.state) {
      case 'waiting':
        return `for ${task.dependsOn.filter((id) => !finished.has(id)).join(', ') || 'the team to go on'}`;
      case 'ready':
        return run.dispatch === 'auto' ? 'for a free place' : `for 'genie work ${task.id}'`;
      case 'working': {
        if (!agent) {
          const pause = pauseOf(task);
          return pause ? `waits for ${pause}` : 'starting';
        }
        const { status, activity, reason: need, prompt, action } = viewOf(agent);
        if (prompt) return `needs you (${need ?? ''}): ${oneLine(prompt.text, 100)}`;
        return status === 'running'
          ? (action ?? (activity === 'done' ? 'resting' : activity))
          : `its agent is ${status}`;
      }
      case 'validating':
        return run.tasks.some(
          ({ state, submission }) => state === 'validating' && submission < task.submission,
        )
          ? 'in line'
          : null;
      default:
        return task.reason ?? task.rescue;
    }
  }

  const taskView = (task: Task): TaskView => {
    const { id, title, state, agent, attempts, dependsOn } = task;
    const view = { id, title, state, agent, attempts, dependsOn, detail: detailOf(task) };
    return state === 'ready' && run.dispatch === 'lead' ? { ...view, awaitsStart: true } : view;
  };
  const isUnderWay = phase === 'active' || phase === 'review';
  return {
    ...basics,
    phase,
    reason: phase === 'blocked' ? `${reason ?? ''}\n${remedyFor(team, run)}` : reason,
    activity: isUnderWay ? activityOf(run) : null,
    ...(isUnderWay && awaitsPr(run) && { awaitsPr: true }),
    groups: ofKind('group').map(taskView),
    fixes: ofKind('fix').map(taskView),
    reviews: ofKind('review')
      .filter(({ state, verdict }) => state !== 'skipped' || verdict !== null)
      .map(({ role, agent, commit, verdict, summary }) => ({
        role,
        agent,
        commit: commit ?? '',
        verdict,
        notes: summary,
      })),
  };
}

export function detailsOf(run: Run | undefined): RunDetails {
  return {
    tasks: (run ? workOf(run) : []).map(({ id, validation, summary, check = null }) => ({
      id,
      validation,
      summary,
      check,
    })),
    finalCheck: run?.finalCheck ?? null,
  };
}

function remedyFor({ name }: Team, run: Run): string {
  const group =
    run.blocker === null
      ? run.tasks.find(({ kind, state }) => kind === 'group' && state === 'blocked')
      : undefined;
  const more = group
    ? ` Or start it afresh with 'genie reset ${group.id} --team ${name}', or add --skip ${group.id}.`
    : '';
  return `${REMEDY_OPENING} 'genie team continue ${name}'.${more}`;
}

function activityOf(run: Run): string | null {
  if (run.validated === null)
    return isAllMerged(run) ? 'Running every validation, with the base merged in' : null;
  if (!run.isApproved) return 'In review';
  if (run.isPrWanted) return 'Opening the pull request';
  return awaitsPr(run) ? "Waiting for 'genie team pr'" : 'The lead writes the pull request';
}

function awaitsPr({ validated, isApproved, isPrWanted, dispatch }: Run): boolean {
  return validated !== null && isApproved && !isPrWanted && dispatch === 'lead';
}

export function nativeTasksOf(run: Run): SharedTask[] {
  return run.tasks
    .filter(({ kind }) => kind === 'group')
    .map((task) => ({
      id: task.id,
      subject: `Group ${task.id}: ${task.title}`,
      description: task.text,
      status: isFinished(task) ? 'completed' : task.agent === null ? 'pending' : 'in_progress',
      ...(task.agent === null ? {} : { owner: task.agent }),
      blockedBy: task.dependsOn,
    }));
}
