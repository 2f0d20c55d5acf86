import type { AgentView } from '../../../protocol/agents';
import type { Concern, TaskView, TeamStatus } from '../../../protocol/runs';
import { ATTENTION, lookOf, type Look } from '../../wording/agent';
import { doubted, TASK_LOOKS } from '../../wording/team';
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
  /** How many are about its task. */
  concerns?: number;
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

type Standing = Pick<Stage, 'look' | 'progress' | 'concerns'>;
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
  const stageOf = (task: TaskView, name: string, after: string[]): Stage => ({
    key: keyOf(task.id),
    kind: 'task',
    name,
    title: task.title,
    after,
    task,
    ...taskStanding(task, status.concerns, members),
  });
  const stages = status.groups.map((task) => stageOf(task, `Group ${task.id}`, task.dependsOn.map(keyOf)));
  const ends = (): string[] =>
    stages.map(({ key }) => key).filter((key) => !stages.some(({ after }) => after.includes(key)));
  status.fixes.forEach((task, index) => stages.push(stageOf(task, `Fix ${index + 1}`, ends())));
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

export function keyOf(taskId: string): string {
  return `task ${taskId}`;
}

function taskStanding(task: TaskView, all: Concern[], members: AgentView[]): Standing {
  const agent = task.state === 'working' ? members.find((member) => member.name === task.agent) : undefined;
  const isHeld =
    agent !== undefined &&
    (agent.activity === 'needs-you' || agent.status === 'failed' || agent.stalled !== null);
  const concerns = all.filter(({ group }) => group === task.id).length;
  if (isHeld) return { look: lookOf(agent), progress: 'attention', concerns };
  const look = TASK_LOOKS[task.state];
  const isDoubted = task.state === 'merged' && concerns > 0;
  return { look: isDoubted ? doubted(look) : look, progress: PROGRESS[task.state], concerns };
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
