// Checks belong to commits. A suite of GitHub Actions is also a workflow run, and its check runs are its jobs.
import { attempt } from './commits';
import { now, Refusal, type Repository, type World } from './world';

export type Conclusion =
  'success' | 'failure' | 'neutral' | 'cancelled' | 'skipped' | 'timed_out' | 'action_required';

export interface Check {
  name: string;
  /** Null while it runs. Only a commit status can be `error`. */
  conclusion: Conclusion | 'error' | null;
  /** It has not started yet. */
  isQueued?: boolean;
  summary?: string;
  /** A job of GitHub Actions, which is the default; another app's check run; or a commit status. */
  via?: 'actions' | 'app' | 'status';
  /** `CI` by default. */
  workflow?: string;
  /** The job's log. Null if it has expired. */
  log?: string | null;
  /** What a rerun changes. Without this, it ends the same way again. */
  rerun?: Partial<Check>;
}

export interface PushedCommit {
  sha: string;
  /** The pull request whose head it is, or null, as for a commit of the base. */
  pull: number | null;
  /** A file's text in this commit, or null. */
  read(file: string): string | null;
}

export type Ci = (commit: PushedCommit) => Check[];

export interface Suite {
  id: number;
  runId: number;
  repository: Repository;
  sha: string;
  via: NonNullable<Check['via']>;
  workflow: string;
  attempt: number;
  createdAt: string;
}

export interface CheckRun extends Check {
  id: number;
  suite: Suite;
  attempt: number;
  isLatest: boolean;
  startedAt: string;
  completedAt: string | null;
}

export function pullsAt(world: World, repository: Repository, sha: string) {
  return world.pullsOf(repository).filter((pull) => world.details.get(pull)!.headSha === sha);
}

/** The script is run for a commit when its checks are first asked for. */
export function allChecks(world: World, repository: Repository, sha: string): CheckRun[] {
  if (world.ci && !world.checked.has(repository.url + sha)) {
    const isHead = (branch: string, from: Repository) => attempt(world, from, 'rev-parse', branch) === sha;
    const pull = world.pullsOf(repository).findLast((each) => {
      const { branch, from, headSha } = world.details.get(each)!;
      return headSha === sha || (each.state === 'OPEN' && isHead(branch, from));
    });
    const read = (file: string) => attempt(world, repository, 'show', `${sha}:${file}`);
    setChecks(world, repository, sha, world.ci({ sha, pull: pull?.number ?? null, read }));
  }
  return world.checkRuns.filter(({ suite }) => suite.repository === repository && suite.sha === sha);
}

export function latestChecks(world: World, repository: Repository, sha: string): CheckRun[] {
  return allChecks(world, repository, sha).filter(({ isLatest }) => isLatest);
}

export function runsOf(world: World, suite: Suite): CheckRun[] {
  return world.checkRuns.filter((run) => run.suite === suite && run.isLatest);
}

export function suitesOf(world: World, repository: Repository, sha: string): Suite[] {
  const suites = latestChecks(world, repository, sha).map(({ suite }) => suite);
  return [...new Set(suites)].filter(({ via }) => via !== 'status');
}

/** A check that was running, or whose result stays, keeps its id. */
export function setChecks(world: World, repository: Repository, sha: string, checks: Check[]): void {
  world.checked.add(repository.url + sha);
  const former = latestChecks(world, repository, sha);
  const kept = new Set<CheckRun>();
  for (const check of checks) {
    const suite = suiteFor(world, repository, sha, check);
    const same = former.find((run) => run.suite === suite && run.name === check.name && !kept.has(run));
    if (same && (same.conclusion === null || same.conclusion === check.conclusion)) {
      const completedAt = check.conclusion === null ? null : (same.completedAt ?? now());
      kept.add(Object.assign(same, { isQueued: false }, check, { completedAt }));
    } else addRun(world, suite, check);
  }
  for (const run of former) run.isLatest = kept.has(run);
}

function suiteFor(world: World, repository: Repository, sha: string, check: Check): Suite {
  const { via = 'actions', workflow = 'CI' } = check;
  const found = world.suites.find(
    (each) =>
      each.repository === repository && each.sha === sha && each.via === via && each.workflow === workflow,
  );
  if (found) return found;
  const ids = { id: world.nextId(), runId: world.nextId() };
  world.suites.push({ ...ids, repository, sha, via, workflow, attempt: 1, createdAt: now() });
  return world.suites.at(-1)!;
}

function addRun(world: World, suite: Suite, check: Check): void {
  const times = { startedAt: now(), completedAt: check.conclusion === null ? null : now() };
  world.checkRuns.push({
    ...check,
    ...times,
    id: world.nextId(),
    suite,
    attempt: suite.attempt,
    isLatest: true,
  });
}

export function rerun(world: World, suite: Suite, isWanted: (run: CheckRun) => boolean): void {
  const runs = runsOf(world, suite);
  if (!world.plan.allowsReruns) throw new Refusal(403, 'Must have admin rights to Repository.');
  if (suite.via === 'actions' && statusOf(runs) !== 'completed')
    throw new Refusal(403, 'This workflow is already running');
  if (!runs.some(isWanted)) throw new Refusal(403, 'This workflow run cannot be retried');
  suite.attempt++;
  for (const run of runs.filter(isWanted)) {
    run.isLatest = false;
    addRun(world, suite, { ...run, rerun: undefined, ...run.rerun });
  }
}

export function statusOf(runs: Check[]): 'queued' | 'in_progress' | 'completed' {
  if (runs.every(({ conclusion }) => conclusion !== null)) return 'completed';
  return runs.every(({ isQueued }) => isQueued) ? 'queued' : 'in_progress';
}

/** The worst of them, once all have ended. */
export function conclusionOf(runs: Check[]): Conclusion | null {
  if (statusOf(runs) !== 'completed') return null;
  const order = [
    'action_required',
    'failure',
    'timed_out',
    'cancelled',
    'success',
    'neutral',
    'skipped',
  ] as const;
  const seen = runs.map(({ conclusion }) => (conclusion === 'error' ? 'failure' : conclusion));
  return order.find((conclusion) => seen.includes(conclusion)) ?? null;
}

export function verdictOf(runs: Check[]): 'failure' | 'pending' | 'success' {
  const harmless = [null, 'success', 'neutral', 'skipped'];
  if (runs.some(({ conclusion }) => !harmless.includes(conclusion))) return 'failure';
  return runs.length > 0 && statusOf(runs) === 'completed' ? 'success' : 'pending';
}

/** As the runner writes it: with a byte order mark, and the time on each line. */
export function logOf(run: CheckRun): string {
  if (run.log === null) throw new Refusal(410, 'Gone');
  if (run.conclusion === null) throw new Refusal(404, 'Not Found');
  const time = run.startedAt.replace('Z', '.0000000Z');
  const lines = (run.log ?? `${run.name}: ${run.conclusion}`).trimEnd().split('\n');
  return `\uFEFF${lines.map((line) => `${time} ${line}\n`).join('')}`;
}

export function pageOf({ id, suite }: CheckRun): string {
  if (suite.via !== 'actions') return `https://ci.example.invalid/builds/${id}`;
  return `${suite.repository.url}/actions/runs/${suite.runId}/job/${id}`;
}
