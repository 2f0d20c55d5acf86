import { offeredFork, type AgentView } from '../../../protocol/agents';
import type { RunDetails, TaskView, TeamStatus } from '../../../protocol/runs';
import { oneLine } from '../../../protocol/text';
import type { AgentRegistry } from '../../state/agents/registry';
import { viewOf } from '../../state/agents/view';
import { pullRequestOf } from '../../state/teams/pull-request-view';
import { nobodyHomeOf } from '../../state/teams/view';
import type { Team } from '../../entities/team';
import type { SharedTask } from '../../providers/team-channel';
import { allowingHint, heldFilesOf } from './allowed-files';
import { concernsOf } from './concerns';
import { creditsOf } from './credits';
import { agentIdOf, type TeamRun } from './context';
import {
  hasEnded,
  isAllMerged,
  isFinished,
  isUnderWay as isAtWork,
  workOf,
  type Objection,
  type Run,
  type Task,
} from '../../domain/run';
import { refusalRemedy } from './sandbox-refusals';
import { phaseOf } from './scheduler';

const OBJECTIONS: Record<Objection, string> = {
  'new-files': 'left files uncommitted',
  history: 'holds what must not be published',
  'no-change': 'changed nothing',
  'tests-changed': 'changed tests',
  message: 'needs a commit message',
};
const STANDINGS = { planned: null, dropped: 'no longer in the wish', renumbered: 'has another number now' };

/** `pauseOf` tells what holds up a task's start, if anything does. */
export function statusOf(
  team: Team,
  current: TeamRun | undefined,
  registry: Pick<AgentRegistry, 'get'>,
  pauseOf: (task: Task) => string | null,
  maxParallel = Infinity,
): TeamStatus {
  const basics = {
    team: team.name,
    title: current?.wish?.title ?? null,
    branch: team.branch,
    sandboxed: team.isSandboxed,
    pr: team.pr,
    pullRequest: pullRequestOf(team),
    ...(team.mergedInto && { mergedInto: team.mergedInto }),
    ...nobodyHomeOf(team),
  };
  // The tasks of a team that was disbanded halfway would show as under way.
  if (!current || (team.phase === 'disbanded' && !hasEnded(current.run)))
    return {
      ...basics,
      phase: team.phase,
      reason: team.reason,
      activity: null,
      concerns: concernsOf(undefined, team),
      heldFiles: [],
      groups: [],
      fixes: [],
      reviews: [],
      finalCheck: null,
    };
  const { run } = current;
  const { finalCheck } = run;
  const { phase, reason } = team.phase === 'disbanded' ? team : phaseOf(run);
  const ofKind = (wanted: Task['kind']): Task[] => run.tasks.filter(({ kind }) => kind === wanted);
  const finished = new Set(run.tasks.filter(isFinished).map(({ id }) => id));
  const isStartedByHand = run.dispatch === 'lead' && workOf(run).filter(isAtWork).length < maxParallel;

  const agentOf = (task: Task): AgentView | undefined => {
    const isStaffed = task.state === 'working' && task.agent !== null;
    const agent = isStaffed ? registry.get(agentIdOf(current, task)) : undefined;
    return agent && viewOf(agent);
  };

  function detailOf(task: Task, agent: AgentView | undefined): string | null {
    switch (task.state) {
      case 'waiting':
        return `for ${task.dependsOn.filter((id) => !finished.has(id)).join(', ') || 'the team to go on'}`;
      case 'ready':
        if (isStartedByHand) return `for 'genie work ${task.id}'`;
        return run.phase.name === 'probing' ? 'for the checks to be tried' : 'for a free place';
      case 'working': {
        if (!agent) {
          const pause = pauseOf(task);
          return pause ? `waits for ${pause}` : 'starting';
        }
        const { status, activity, reason: need, prompt, action } = agent;
        const offer = offeredFork(agent);
        const more = offer ? ` (to go on now: ${offer})` : '';
        if (prompt) return `needs you (${need ?? ''}): ${oneLine(prompt.text, 100)}${more}`;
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
        return task.reason ?? task.rescue ?? STANDINGS[task.standing];
    }
  }

  const taskView = (task: Task): TaskView => {
    const { id, title, state, agent, attempts, dependsOn, checks } = task;
    const worker = agentOf(task);
    const view: TaskView = {
      id,
      title,
      state,
      agent,
      provider: (agent === null ? undefined : task.ranOn?.provider) ?? task.provider,
      attempts,
      dependsOn,
      detail: detailOf(task, worker),
      checks,
    };
    if (worker?.prompt) view.needsYou = true;
    if (task.held.length > 0) view.heldFiles = task.held;
    const objection = state === 'working' ? task.objections.at(-1) : undefined;
    if (objection) return { ...view, objection: OBJECTIONS[objection] };
    return state === 'ready' && isStartedByHand ? { ...view, awaitsStart: true } : view;
  };
  const isUnderWay = phase === 'active' || phase === 'review';
  return {
    ...basics,
    phase,
    reason:
      phase === 'blocked' ? `${reason ?? ''}\n${remedyFor(team, run)}` : team.mergedInto ? null : reason,
    ...(phase === 'blocked' && { cause: reason ?? '' }),
    ...(run.refused && { refused: run.refused }),
    ...(run.needsMessage && { needsMessage: true }),
    activity:
      phase === 'blocked' || phase === 'disbanded' ? null : inRound(run, isUnderWay ? activityOf(run) : null),
    ...(isUnderWay && run.isApproved && { passedReview: true }),
    ...(isUnderWay && awaitsPr(run) && { awaitsPr: true }),
    concerns: concernsOf(run, team),
    heldFiles: heldFilesOf(run),
    groups: ofKind('group').map(taskView),
    fixes: ofKind('fix').map(taskView),
    reviews: ofKind('review')
      .filter(({ state, verdict }) => state !== 'skipped' || verdict !== null)
      .map(({ role, agent, ranOn, commit, verdict, summary }) => ({
        role,
        agent,
        provider: ranOn?.provider,
        commit: commit ?? '',
        verdict,
        notes: summary,
      })),
    credits: creditsOf(run),
    finalCheck: finalCheck && {
      commit: finalCheck.commit,
      passed: finalCheck.passed,
      checks: finalCheck.checks,
    },
  };
}

export function detailsOf(run: Run | undefined): RunDetails {
  const final = run?.finalCheck;
  return {
    tasks: (run ? workOf(run) : []).map(({ id, summary, log }) => ({ id, summary, check: log })),
    finalCheck: final ? { passed: final.passed, output: final.output, at: final.at } : null,
  };
}

function remedyFor({ name }: Team, run: Run): string {
  if (run.rounds?.halt) return run.rounds.halt.remedy;
  if (run.refused) return refusalRemedy(name, run.refused);
  if (run.needsMessage)
    return `Give one with 'genie team continue ${name} --message "<message>"'. If the hook lacks its tools, install them in the setting teams.setup, and continue without a message.`;
  const group =
    run.blocker === null
      ? run.tasks.find(({ kind, state }) => kind !== 'review' && state === 'blocked')
      : undefined;
  const more = group
    ? ` Or start it afresh with 'genie reset ${group.id} --team ${name}', or skip it (--skip ${group.id}).`
    : '';
  const held = heldFilesOf(run);
  const allowing = held.length > 0 ? ` ${allowingHint(`genie team continue ${name}`, held)}` : '';
  return `Remove the cause, then run 'genie team continue ${name}'.${more}${allowing}`;
}

/** Adds what genie does for the pull request, or waits for. */
function inRound({ rounds }: Run, activity: string | null): string | null {
  if (!rounds?.current) return rounds?.waitsFor ? `Waiting for ${rounds.waitsFor}` : activity;
  const round = `Round ${rounds.count} for the pull request: ${rounds.current.purpose}`;
  return activity === null ? round : `${round}. ${activity}`;
}

function activityOf(run: Run): string | null {
  if (run.phase.name === 'probing') return 'Finding out whether the checks can run';
  if (run.validated === null)
    return isAllMerged(run) ? 'Running every validation, with the base merged in' : null;
  if (!run.isApproved) return 'In review';
  if (run.rounds?.current) return 'Pushing';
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
