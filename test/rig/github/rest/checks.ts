// Check runs, check suites, commit statuses and GitHub Actions.
import {
  allChecks,
  conclusionOf,
  latestChecks,
  logOf,
  pageOf,
  pullsAt,
  rerun,
  runsOf,
  statusOf,
  suitesOf,
  verdictOf,
  type CheckRun,
  type Suite,
} from '../checks';
import { attempt, commitAt, resolve } from '../commits';
import { detailsOf } from '../pulls';
import { Refusal, type World } from '../world';
import { apiOf, links, repositoryOf, userOf } from './repositories';
import { Raw, route, type Call, type Schemas } from './route';

/** Where a job's log is downloaded from, without a token. */
export const LOG_HOST = 'logs.example.invalid';

export function appNameOf({ via }: Suite): { slug: string; name: string } {
  return via === 'actions'
    ? { slug: 'github-actions', name: 'GitHub Actions' }
    : { slug: 'other-ci', name: 'Other CI' };
}

function appOf(world: World, suite: Suite): Schemas['nullable-integration'] {
  const { slug, name } = appNameOf(suite);
  const [id, url] = [world.idOf(slug), `https://${world.host}/apps/${slug}`];
  return {
    ...{ id, node_id: `A_${id}`, slug, name, owner: userOf(world, 'github'), description: null },
    ...{ external_url: url, html_url: url, permissions: {}, events: [] },
    ...{ created_at: world.startedAt, updated_at: world.startedAt },
  };
}

/** GitHub leaves out those from a fork. */
function pullsOf(world: World, { repository, sha }: Suite): Schemas['pull-request-minimal'][] {
  const repo = { id: world.idOf(repository.url), url: apiOf(world, repository), name: repository.name };
  return pullsAt(world, repository, sha).flatMap((pull) => {
    const { id, from, branch, baseSha } = world.details.get(pull)!;
    if (from !== repository || pull.state !== 'OPEN') return [];
    const ends = { head: { ref: branch, sha, repo }, base: { ref: pull.base, sha: baseSha, repo } };
    return { id, number: pull.number, url: `${repo.url}/pulls/${pull.number}`, ...ends };
  });
}

function branchOf(world: World, { repository, sha }: Suite): string {
  const [pull] = pullsAt(world, repository, sha);
  return pull ? world.details.get(pull)!.branch : world.defaultBranch;
}

function progressOf(run: CheckRun) {
  return {
    ...{ id: run.id, node_id: `CR_${run.id}`, name: run.name, head_sha: run.suite.sha },
    ...{ status: statusOf([run]), conclusion: conclusionOf([run]) },
    ...{ started_at: run.startedAt, completed_at: run.completedAt, html_url: pageOf(run) },
  };
}

function checkRunOf(world: World, run: CheckRun): Schemas['check-run'] {
  const url = `${apiOf(world, run.suite.repository)}/check-runs/${run.id}`;
  const texts = { title: null, summary: run.summary ?? null, text: null };
  return {
    ...{ ...progressOf(run), url, details_url: pageOf(run), external_id: '' },
    output: { ...texts, annotations_count: 0, annotations_url: `${url}/annotations` },
    ...{
      check_suite: { id: run.suite.id },
      app: appOf(world, run.suite),
      pull_requests: pullsOf(world, run.suite),
    },
  };
}

function jobOf(world: World, run: CheckRun): Schemas['job'] {
  const { suite } = run;
  const [api, progress] = [apiOf(world, suite.repository), progressOf(run)];
  return {
    ...{ ...progress, url: `${api}/actions/jobs/${run.id}`, check_run_url: `${api}/check-runs/${run.id}` },
    ...{ run_id: suite.runId, run_url: `${api}/actions/runs/${suite.runId}`, run_attempt: run.attempt },
    ...{ workflow_name: suite.workflow, head_branch: branchOf(world, suite), created_at: run.startedAt },
    steps: [{ number: 1, name: `Run ${run.name}`, status: progress.status, conclusion: progress.conclusion }],
    ...{ labels: [], runner_id: null, runner_name: null, runner_group_id: null, runner_group_name: null },
  };
}

/** What a check suite and a workflow run share. */
function overallOf(world: World, suite: Suite) {
  const runs = runsOf(world, suite);
  const { sha, tree, message, date, name, email } = commitAt(world, suite.repository, suite.sha);
  const author = { name, email };
  const times = runs.map((run) => run.completedAt ?? run.startedAt).sort();
  return {
    ...{
      head_sha: sha,
      head_branch: branchOf(world, suite),
      status: statusOf(runs),
      conclusion: conclusionOf(runs),
    },
    head_commit: { id: sha, tree_id: tree, message, timestamp: date, author, committer: author },
    ...{ repository: repositoryOf(world, suite.repository), pull_requests: pullsOf(world, suite) },
    ...{ created_at: suite.createdAt, updated_at: times.at(-1) ?? suite.createdAt },
  };
}

function checkSuiteOf(world: World, suite: Suite): Schemas['check-suite'] {
  const url = `${apiOf(world, suite.repository)}/check-suites/${suite.id}`;
  return {
    ...{ ...overallOf(world, suite), id: suite.id, node_id: `CS_${suite.id}`, url, app: appOf(world, suite) },
    ...{ before: null, after: suite.sha, check_runs_url: `${url}/check-runs` },
    latest_check_runs_count: runsOf(world, suite).length,
  };
}

function workflowRunOf(world: World, suite: Suite): Schemas['workflow-run'] {
  const { runId: id, repository, workflow } = suite;
  const [url, overall] = [`${apiOf(world, repository)}/actions/runs/${id}`, overallOf(world, suite)];
  const [pull] = pullsAt(world, repository, suite.sha);
  return {
    ...{ ...overall, id, node_id: `WFR_${id}`, url, html_url: `${repository.url}/actions/runs/${id}` },
    ...links(url, ['jobs', 'logs', 'check_suite', 'artifacts', 'cancel', 'rerun', 'workflow']),
    ...{ name: workflow, workflow_id: world.idOf(workflow), path: `.github/workflows/${workflow}.yml` },
    ...{ check_suite_id: suite.id, run_number: world.suites.indexOf(suite) + 1, run_attempt: suite.attempt },
    ...{ event: pull ? 'pull_request' : 'push', display_title: pull?.title ?? overall.head_commit.message },
    head_repository: repositoryOf(world, pull ? world.details.get(pull)!.from : repository),
  };
}

function commitStatusOf(world: World, run: CheckRun) {
  const { id, suite, startedAt } = run;
  return {
    ...{ id, node_id: `SC_${id}`, context: run.name, state: run.conclusion ?? 'pending' },
    ...{ description: run.summary ?? null, target_url: pageOf(run), avatar_url: null },
    url: `${apiOf(world, suite.repository)}/statuses/${suite.sha}`,
    ...{ created_at: startedAt, updated_at: run.completedAt ?? startedAt },
  };
}

function shaIn({ world, repository }: Call<never>, ref: string): string {
  // A fork's newest commit may not have been fetched yet.
  if (attempt(world, repository, 'cat-file', '-e', ref) === null)
    for (const pull of world.pullsOf(repository)) detailsOf(world, pull);
  return resolve(world, repository, ref);
}

function found<Item>(item: Item | undefined): Item {
  if (item === undefined) throw new Refusal(404, 'Not Found');
  return item;
}

function runIn({ world, repository, params }: Call<'run_id'>): Suite {
  const runs = world.suites.filter((suite) => suite.repository === repository && suite.via === 'actions');
  return found(runs.find(({ runId }) => runId === Number(params.run_id)));
}

function checkIn({ world, repository }: Call<never>, id: string, ...kinds: Suite['via'][]): CheckRun {
  const runs = world.checkRuns.filter(
    ({ suite }) => suite.repository === repository && kinds.includes(suite.via),
  );
  return found(runs.find((run) => run.id === Number(id)));
}

function jobsOf({ world, page }: Call<never>, jobs: CheckRun[]) {
  return { total_count: jobs.length, jobs: page(jobs).map((run) => jobOf(world, run)) };
}

const isStatus = (run: CheckRun) => run.suite.via === 'status';

export const checkRoutes = [
  route('get', '/repos/{owner}/{repo}/commits/{ref}/check-runs', (call) => {
    const { world, repository, query } = call;
    const runs = allChecks(world, repository, shaIn(call, call.params.ref))
      .filter((run) => !isStatus(run) && (run.isLatest || query.get('filter') === 'all'))
      .filter((run) => (query.get('check_name') ?? run.name) === run.name)
      .filter((run) => [null, statusOf([run])].includes(query.get('status') as null))
      .reverse();
    return { total_count: runs.length, check_runs: call.page(runs).map((run) => checkRunOf(world, run)) };
  }),
  route('get', '/repos/{owner}/{repo}/commits/{ref}/check-suites', (call) => {
    const suites = suitesOf(call.world, call.repository, shaIn(call, call.params.ref));
    const shown = call.page(suites).map((suite) => checkSuiteOf(call.world, suite));
    return { total_count: suites.length, check_suites: shown };
  }),
  // Without any status, its state is `pending`.
  route('get', '/repos/{owner}/{repo}/commits/{ref}/status', (call) => {
    const { world, repository } = call;
    const sha = shaIn(call, call.params.ref);
    const runs = latestChecks(world, repository, sha).filter(isStatus);
    const commit = `${apiOf(world, repository)}/commits/${sha}`;
    return {
      ...{
        sha,
        state: verdictOf(runs),
        total_count: runs.length,
        commit_url: commit,
        url: `${commit}/status`,
      },
      statuses: call.page(runs).map((run) => commitStatusOf(world, run)),
      repository: repositoryOf(world, repository),
    };
  }),
  route('get', '/repos/{owner}/{repo}/commits/{ref}/statuses', (call) => {
    const runs = allChecks(call.world, call.repository, shaIn(call, call.params.ref)).filter(isStatus);
    const creator = userOf(call.world, 'other-ci[bot]');
    return call.page(runs.reverse()).map((run) => ({ ...commitStatusOf(call.world, run), creator }));
  }),
  route('get', '/repos/{owner}/{repo}/check-runs/{check_run_id}', (call) =>
    checkRunOf(call.world, checkIn(call, call.params.check_run_id, 'actions', 'app')),
  ),
  route('get', '/repos/{owner}/{repo}/check-runs/{check_run_id}/annotations', () => []),
  route('post', '/repos/{owner}/{repo}/check-runs/{check_run_id}/rerequest', (call) => {
    const check = checkIn(call, call.params.check_run_id, 'actions', 'app');
    rerun(call.world, check.suite, (run) => run === check);
    return {};
  }),
  route('get', '/repos/{owner}/{repo}/actions/runs', (call) => {
    const { world, repository, query } = call;
    const sha = query.get('head_sha');
    const suites = sha ? suitesOf(world, repository, sha) : world.suites;
    const runs = suites
      .filter((suite) => suite.repository === repository && suite.via === 'actions')
      .filter((suite) => [null, String(suite.id)].includes(query.get('check_suite_id')))
      .filter((suite) => [null, branchOf(world, suite)].includes(query.get('branch')))
      .reverse();
    return {
      total_count: runs.length,
      workflow_runs: call.page(runs).map((run) => workflowRunOf(world, run)),
    };
  }),
  route('get', '/repos/{owner}/{repo}/actions/runs/{run_id}', (call) =>
    workflowRunOf(call.world, runIn(call)),
  ),
  route('get', '/repos/{owner}/{repo}/actions/runs/{run_id}/jobs', (call) => {
    const suite = runIn(call);
    const jobs = call.world.checkRuns.filter((run) => run.suite === suite);
    return jobsOf(call, call.query.get('filter') === 'all' ? jobs : runsOf(call.world, suite));
  }),
  route('post', '/repos/{owner}/{repo}/actions/runs/{run_id}/rerun', (call) => {
    rerun(call.world, runIn(call), () => true);
    return {};
  }),
  route('post', '/repos/{owner}/{repo}/actions/runs/{run_id}/rerun-failed-jobs', (call) => {
    rerun(call.world, runIn(call), (run) => verdictOf([run]) === 'failure');
    return {};
  }),
  route('get', '/repos/{owner}/{repo}/actions/jobs/{job_id}', (call) =>
    jobOf(call.world, checkIn(call, call.params.job_id, 'actions')),
  ),
  route('post', '/repos/{owner}/{repo}/actions/jobs/{job_id}/rerun', (call) => {
    const job = checkIn(call, call.params.job_id, 'actions');
    rerun(call.world, job.suite, (run) => run === job);
    return {};
  }),
  route('get', '/repos/{owner}/{repo}/actions/jobs/{job_id}/logs', (call) => {
    const job = checkIn(call, call.params.job_id, 'actions');
    // This refuses a log that has expired, or is still being written.
    logOf(job);
    return new Raw(302, '', { location: `https://${LOG_HOST}/${job.id}` });
  }),
];
