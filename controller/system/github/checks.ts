import { z } from 'zod';
import {
  isRed,
  repositoryPath,
  type Check,
  type CheckOutcome,
  type PullRequestAddress,
} from '../../domain/pull-request';
import type { GitHubClient } from './client';
import { GitHubFailure } from './failure';

const MAX_SUMMARY_LENGTH = 4000;
/** Any other ending, such as one that GitHub adds later, counts as a failure. */
const OUTCOMES: Record<string, CheckOutcome> = {
  pending: 'pending',
  success: 'passed',
  skipped: 'skipped',
  neutral: 'neutral',
  timed_out: 'timed-out',
  cancelled: 'cancelled',
  stale: 'cancelled',
  action_required: 'action-required',
};

const text = z.string().nullish();
const checkRunSchema = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  conclusion: text,
  completed_at: text,
  html_url: text,
  details_url: text,
  output: z.object({ title: text, summary: text }).nullish(),
  check_suite: z.object({ id: z.number() }).nullish(),
  app: z.object({ id: z.number() }).nullish(),
});
const statusSchema = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  description: text,
  target_url: text,
  updated_at: text,
});
const workflowRunSchema = z.object({
  id: z.number(),
  name: text,
  workflow_id: z.number(),
  event: z.string(),
  head_branch: text,
  status: text,
  conclusion: text,
  run_attempt: z.number().default(1),
  check_suite_id: z.number().nullish(),
  run_started_at: text,
  updated_at: text,
  html_url: text,
});
const checkRuns = z.object({ check_runs: z.array(checkRunSchema) }).transform((page) => page.check_runs);
const statuses = z.object({ statuses: z.array(statusSchema) }).transform((page) => page.statuses);
const workflowRuns = z
  .object({ workflow_runs: z.array(workflowRunSchema) })
  .transform((page) => page.workflow_runs);
type CheckRun = z.output<typeof checkRunSchema>;
type WorkflowRun = z.output<typeof workflowRunSchema>;

/** The latest attempt of every check on a commit of the pull request's repository, such as its head or its base. */
export async function readChecks(
  client: GitHubClient,
  address: PullRequestAddress,
  commit: string,
): Promise<Check[]> {
  const repository = repositoryPath(address);
  // These come first. A workflow that is over by then has all of its jobs in the next list.
  const workflows = await client
    .list(`${repository}/actions/runs?head_sha=${commit}&exclude_pull_requests=true`, workflowRuns)
    .catch((error: unknown) => {
      // A server may have no Actions, and a token no right to them.
      if (error instanceof GitHubFailure && (error.status === 403 || error.status === 404)) return [];
      throw error;
    });
  const runs = await client.list(`${repository}/commits/${commit}/check-runs?filter=latest`, checkRuns);
  const reported = await client.list(`${repository}/commits/${commit}/status`, statuses);

  const workflowOf = (run: CheckRun): WorkflowRun | undefined =>
    workflows.find(({ check_suite_id: suite }) => suite && suite === run.check_suite?.id);
  // A workflow that starts anew on the same commit leaves its earlier run behind, often as cancelled.
  const current = latest(workflows, (run) => `${run.workflow_id} ${run.event} ${run.head_branch ?? ''}`);
  const others = latest(
    runs.filter((run) => !workflowOf(run)),
    (run) => `${run.app?.id ?? ''} ${run.check_suite?.id ?? ''} ${run.name}`,
  );
  return [
    ...current.flatMap((workflow) =>
      checksOfWorkflow(
        workflow,
        runs.filter((run) => workflowOf(run) === workflow),
      ),
    ),
    ...others.map((run) => checkOf(run)),
    ...latest(reported, ({ context }) => context).map((status): Check => ({
      id: `status:${status.id}`,
      name: status.context,
      result: OUTCOMES[status.state] ?? 'failed',
      actions: null,
      url: status.target_url ?? null,
      summary: status.description ?? '',
      endedAt: status.state === 'pending' ? null : (status.updated_at ?? null),
    })),
  ];
}

function checksOfWorkflow(workflow: WorkflowRun, jobs: CheckRun[]): Check[] {
  const result = outcomeOf(workflow);
  const actions = {
    run: workflow.id,
    attempt: workflow.run_attempt,
    workflow: workflow.name ?? 'A workflow',
    isOver: result !== 'pending',
  };
  const checks = latest(jobs, ({ name }) => name).map((job): Check => {
    const check = { ...checkOf(job), actions: { ...actions, job: job.id } };
    // Until a repeated job starts, GitHub still lists its earlier attempt.
    const isRepeated =
      !actions.isOver &&
      actions.attempt > 1 &&
      isRed(check) &&
      Date.parse(check.endedAt ?? '') <= Date.parse(workflow.run_started_at ?? '');
    return isRepeated ? { ...check, result: 'pending', endedAt: null } : check;
  });
  // Its jobs don't tell that it is queued, waits for approval, has more jobs to come, or could not start.
  const isUntold =
    result === 'pending'
      ? checks.every((check) => check.result !== 'pending')
      : isRed({ result }) && !checks.some(isRed);
  if (!isUntold) return checks;
  const whole: Check = {
    id: `workflow:${workflow.id}:${actions.attempt}`,
    name: actions.workflow,
    result,
    actions: { ...actions, job: null },
    url: workflow.html_url ?? null,
    summary: workflow.conclusion === 'startup_failure' ? 'The workflow could not start.' : '',
    endedAt: actions.isOver ? (workflow.updated_at ?? null) : null,
  };
  return [...checks, whole];
}

function checkOf(run: CheckRun): Check {
  const summary = [run.output?.title, run.output?.summary].filter(Boolean).join('\n');
  return {
    id: `run:${run.id}`,
    name: run.name,
    result: outcomeOf(run),
    actions: null,
    url: run.details_url ?? run.html_url ?? null,
    summary: summary.slice(0, MAX_SUMMARY_LENGTH),
    endedAt: run.completed_at ?? null,
  };
}

function outcomeOf({ status, conclusion }: Pick<WorkflowRun, 'status' | 'conclusion'>): CheckOutcome {
  if (status === 'action_required') return 'action-required';
  return status === 'completed' ? (OUTCOMES[conclusion ?? ''] ?? 'failed') : 'pending';
}

/** Of those with the same key, the one with the highest id. */
function latest<Item extends { id: number }>(items: Item[], keyOf: (item: Item) => string): Item[] {
  return [...new Map(items.toSorted((a, b) => a.id - b.id).map((item) => [keyOf(item), item])).values()];
}
