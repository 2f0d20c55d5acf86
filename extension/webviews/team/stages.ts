import type { AgentView } from '../../../protocol/agents';
import type { TaskView, TeamStatus } from '../../../protocol/runs';
import { ATTENTION, lookOf, type Look } from '../../wording/agent';
import { TASK_LOOKS } from '../../wording/team';
import type { TeamBoard } from '../contracts';

type Progress = 'ahead' | 'active' | 'attention' | 'finished';

/** A box of the graph: a group or a fix, or what follows them. */
export interface Stage {
  key: string;
  kind: 'task' | 'review' | 'pr';
  name: string;
  title: string;
  look: Look;
  progress: Progress;
  /** Keys. */
  after: string[];
  task?: TaskView;
}

const PROGRESS: Record<TaskView['state'], Progress> = {
  waiting: 'ahead',
  ready: 'ahead',
  working: 'active',
  validating: 'active',
  merged: 'finished',
  skipped: 'finished',
  blocked: 'attention',
};

type Standing = Pick<Stage, 'look' | 'progress'>;
const AHEAD: Standing = { look: TASK_LOOKS.waiting, progress: 'ahead' };
const active = (words: string): Standing => ({ look: { ...TASK_LOOKS.working, words }, progress: 'active' });
const finished = (words: string): Standing => ({
  look: { ...TASK_LOOKS.merged, words },
  progress: 'finished',
});
const held = (words: string): Standing => ({
  look: { words, icon: 'warning', color: ATTENTION },
  progress: 'attention',
});

/** None for a team without a wish. */
export function stagesOf({ status, members, team }: Pick<TeamBoard, 'status' | 'members' | 'team'>): Stage[] {
  if (!status || status.groups.length + status.fixes.length === 0) return [];
  const stages = status.groups.map((task) =>
    taskStage(task, `Group ${task.id}`, task.dependsOn.map(keyOf), members),
  );
  const ends = (): string[] =>
    stages.map(({ key }) => key).filter((key) => !stages.some(({ after }) => after.includes(key)));
  status.fixes.forEach((task, index) => stages.push(taskStage(task, `Fix ${index + 1}`, ends(), members)));
  const isMerged = stages.every(({ progress }) => progress === 'finished');
  const review = isMerged ? reviewStanding(status) : AHEAD;
  stages.push({
    key: 'review',
    kind: 'review',
    name: 'Review',
    title: 'Final check and verdict',
    after: ends(),
    ...review,
  });
  const pr = review.progress === 'finished' ? prStanding(status, team.pr) : AHEAD;
  stages.push({
    key: 'pr',
    kind: 'pr',
    name: 'PR',
    title: `Pull request into ${team.base}`,
    after: ['review'],
    ...pr,
  });
  return stages;
}

/** What to show until the user chooses: what is held up, else what goes on, else the latest result. */
export function mostTelling(stages: Stage[]): Stage | undefined {
  const first = (wanted: Progress): Stage | undefined => stages.find(({ progress }) => progress === wanted);
  return (
    first('attention') ??
    first('active') ??
    stages.findLast(({ progress, kind }) => progress === 'finished' && kind !== 'pr') ??
    stages[0]
  );
}

function keyOf(taskId: string): string {
  return `task ${taskId}`;
}

function taskStage(task: TaskView, name: string, after: string[], members: AgentView[]): Stage {
  const agent = task.state === 'working' ? members.find((member) => member.name === task.agent) : undefined;
  const isHeld =
    agent !== undefined &&
    (agent.activity === 'needs-you' || agent.status === 'failed' || agent.stalled !== null);
  return {
    key: keyOf(task.id),
    kind: 'task',
    name,
    title: task.title,
    look: isHeld ? lookOf(agent) : TASK_LOOKS[task.state],
    progress: isHeld ? 'attention' : PROGRESS[task.state],
    after,
    task,
  };
}

function reviewStanding({ phase, reviews }: TeamStatus): Standing {
  const latest = reviews.filter(({ commit }) => commit === reviews.at(-1)?.commit);
  const isShipped = latest.length > 0 && latest.every(({ verdict }) => verdict === 'SHIP');
  if (isShipped && phase !== 'active') return finished('SHIP');
  if (phase === 'blocked') return held('blocked');
  if (phase === 'done') return { look: TASK_LOOKS.skipped, progress: 'finished' };
  return active(phase === 'review' ? 'in review' : 'validating');
}

function prStanding(status: TeamStatus, pr: string | null): Standing {
  const { phase } = status;
  if (phase === 'blocked') return held('blocked');
  if (phase !== 'done' && status.awaitsPr) return { look: TASK_LOOKS.ready, progress: 'active' };
  if (phase !== 'done') return active('drafting');
  return finished(pr === null ? 'branch ready' : 'opened');
}
