// The objects of the schema. Fields that cost something, or lead in a circle, are functions.
import {
  conclusionOf,
  latestChecks,
  pageOf,
  runsOf,
  statusOf,
  suitesOf,
  verdictOf,
  type CheckRun,
  type Suite,
} from '../checks';
import { attempt, changesIn, commitAt, commitsIn, tipOf } from '../commits';
import { isOutdated, type Comment, type Review, type ReviewComment, type Thread } from '../discussion';
import { detailsOf, mergeStateOf, reviewDecisionOf, type MergeState } from '../pulls';
import { appNameOf } from '../rest/checks';
import { isBot, Refusal, VIEWER, type Issue, type PullRequest, type Repository, type World } from '../world';

const upper = (word: string | null) => word?.toUpperCase() ?? null;

/** A bot's login has no `[bot]` here. */
export function actorNode(world: World, name: string): object {
  const [id, login] = [world.idOf(name), name.replace('[bot]', '')];
  const url = `https://${world.host}/${login}`;
  return { __typename: isBot(name) ? 'Bot' : 'User', id: `U_${id}`, databaseId: id, login, url };
}

function writtenNode(world: World, prefix: string, comment: Omit<Comment, 'updatedAt'> & Partial<Comment>) {
  const { id, author, body, createdAt, updatedAt = createdAt } = comment;
  return {
    ...{ id: `${prefix}_${id}`, databaseId: id, fullDatabaseId: String(id), body, bodyText: body },
    ...{ author: actorNode(world, author), authorAssociation: world.standingOf(author).association },
    ...{ createdAt, publishedAt: createdAt, updatedAt, viewerDidAuthor: author === VIEWER },
    ...{ isMinimized: false, includesCreatedEdit: false, reactionGroups: [] },
  };
}

export function commentNode(world: World, subject: PullRequest | Issue, comment: Comment): object {
  const url = `${subject.url}#issuecomment-${comment.id}`;
  return { __typename: 'IssueComment', ...writtenNode(world, 'IC', comment), url };
}

export function reviewCommentNode(world: World, thread: Thread, comment: ReviewComment): object {
  const { pull, path, line, diffHunk, commit } = thread;
  const [first, { to }] = [thread.comments[0]!, world.details.get(pull)!];
  return {
    ...{ __typename: 'PullRequestReviewComment', ...writtenNode(world, 'PRRC', comment) },
    ...{ path, diffHunk, originalLine: line, state: 'SUBMITTED', subjectType: 'LINE' },
    url: `${pull.url}#discussion_r${comment.id}`,
    outdated: () => isOutdated(world, thread),
    line: () => (isOutdated(world, thread) ? null : line),
    commit: () => commitNode(world, to, commit),
    originalCommit: () => commitNode(world, to, commit),
    replyTo: () => (comment === first ? null : reviewCommentNode(world, thread, first)),
    pullRequestReview: () => reviewNode(world, pull, comment.review),
  };
}

export function threadNode(world: World, thread: Thread): object {
  const { id, path, line, isResolved } = thread;
  return {
    ...{ __typename: 'PullRequestReviewThread', id: `PRRT_${id}`, path, originalLine: line },
    ...{ isResolved, isCollapsed: isResolved, diffSide: 'RIGHT', subjectType: 'LINE' },
    ...{ viewerCanReply: true, viewerCanResolve: !isResolved, viewerCanUnresolve: isResolved },
    isOutdated: () => isOutdated(world, thread),
    line: () => (isOutdated(world, thread) ? null : line),
    comments: () => thread.comments.map((comment) => reviewCommentNode(world, thread, comment)),
    pullRequest: () => pullNode(world, thread.pull),
  };
}

export function reviewNode(world: World, pull: PullRequest, review: Review): object {
  const { to, threads } = world.details.get(pull)!;
  return {
    ...{ __typename: 'PullRequestReview', ...writtenNode(world, 'PRR', review), state: review.state },
    ...{ url: `${pull.url}#pullrequestreview-${review.id}`, submittedAt: review.createdAt },
    authorCanPushToRepository: world.canPush(review.author),
    commit: () => commitNode(world, to, review.commit),
    comments: () =>
      threads.flatMap((thread) =>
        thread.comments
          .filter((each) => each.review === review)
          .map((each) => reviewCommentNode(world, thread, each)),
      ),
  };
}

function suiteNode(world: World, suite: Suite): object {
  const { id, runId, repository, workflow } = suite;
  const runs = runsOf(world, suite);
  const run = {
    ...{ id: `WFR_${runId}`, databaseId: runId, url: `${repository.url}/actions/runs/${runId}` },
    ...{ event: 'pull_request', runAttempt: suite.attempt, workflow: { name: workflow } },
  };
  return {
    ...{
      id: `CS_${id}`,
      databaseId: id,
      app: appNameOf(suite),
      workflowRun: suite.via === 'actions' ? run : null,
    },
    ...{ status: upper(statusOf(runs)), conclusion: upper(conclusionOf(runs)) },
    checkRuns: () => runs.map((each) => checkNode(world, each)),
  };
}

function checkNode(world: World, run: CheckRun): object {
  const { id, name, summary, startedAt, completedAt } = run;
  const [url, isRequired] = [pageOf(run), world.plan.requiredChecks.includes(name)];
  if (run.suite.via === 'status') {
    return {
      ...{ __typename: 'StatusContext', id: `SC_${id}`, context: name, description: summary, isRequired },
      ...{ state: upper(run.conclusion ?? 'pending'), targetUrl: url, createdAt: startedAt },
    };
  }
  return {
    ...{ __typename: 'CheckRun', id: `CR_${id}`, databaseId: id, name, summary, startedAt, completedAt },
    ...{ status: upper(statusOf([run])), conclusion: upper(conclusionOf([run])), isRequired },
    ...{ url, permalink: url, detailsUrl: url, checkSuite: () => suiteNode(world, run.suite) },
  };
}

function rollupNode(world: World, repository: Repository, sha: string): object | null {
  const runs = latestChecks(world, repository, sha);
  if (runs.length === 0) return null;
  const statusContextCount = runs.filter(({ suite }) => suite.via === 'status').length;
  const counts = { statusContextCount, checkRunCount: runs.length - statusContextCount };
  const contexts = Object.assign(
    runs.map((run) => checkNode(world, run)),
    counts,
  );
  return { id: `SCR_${sha}`, state: upper(verdictOf(runs)), contexts };
}

function commitNode(world: World, repository: Repository, sha: string): object {
  const read = () => commitAt(world, repository, sha);
  return {
    ...{ __typename: 'Commit', id: `C_${sha}`, oid: sha, abbreviatedOid: sha.slice(0, 7) },
    message: () => read().message,
    messageHeadline: () => read().message.split('\n')[0],
    messageBody: () => read().message.split('\n').slice(2).join('\n'),
    authoredDate: () => read().date,
    committedDate: () => read().date,
    statusCheckRollup: () => rollupNode(world, repository, sha),
    checkSuites: () => suitesOf(world, repository, sha).map((suite) => suiteNode(world, suite)),
  };
}

function refNode(world: World, repository: Repository, name: string): object | null {
  const tip = tipOf(world, repository, name);
  if (tip === null) return null;
  const { requiredChecks } = world.plan;
  const refUpdateRule = requiredChecks.length > 0 ? { requiredStatusCheckContexts: requiredChecks } : null;
  return { name, prefix: 'refs/heads/', target: commitNode(world, repository, tip), refUpdateRule };
}

export function issueNode(world: World, issue: Issue): object {
  const comments = () => issue.comments.map((comment) => commentNode(world, issue, comment));
  return {
    __typename: 'Issue',
    ...issue,
    ...writtenNode(world, 'I', issue),
    closed: issue.state !== 'OPEN',
    comments,
  };
}

export function pullNode(world: World, pull: PullRequest): object {
  const details = detailsOf(world, pull);
  const { to, from, branch, headSha, baseSha, closedAt, mergeSha, reviews } = details;
  let known: MergeState | undefined;
  const state = () => (known ??= mergeStateOf(world, pull));
  const nodesOf = (some: Review[]) => some.map((review) => reviewNode(world, pull, review));
  const latest = (some: Review[]) => nodesOf([...new Map(some.map((each) => [each.author, each])).values()]);
  return {
    ...{ __typename: 'PullRequest', ...pull, ...writtenNode(world, 'PR', { ...details, body: pull.body }) },
    ...{ headRefName: branch, headRefOid: headSha, baseRefName: pull.base, baseRefOid: baseSha },
    ...{
      closed: pull.state !== 'OPEN',
      closedAt,
      merged: pull.state === 'MERGED',
      mergedAt: mergeSha && closedAt,
    },
    ...{ isCrossRepository: from !== to, maintainerCanModify: false, isInMergeQueue: false, locked: false },
    headRepositoryOwner: actorNode(world, from.owner),
    headRepository: () => repositoryNode(world, from),
    baseRepository: () => repositoryNode(world, to),
    repository: () => repositoryNode(world, to),
    headRef: () => refNode(world, from, branch),
    baseRef: () => refNode(world, to, pull.base),
    mergeCommit: () => mergeSha && commitNode(world, to, mergeSha),
    mergeable: () => (state() === 'unknown' ? 'UNKNOWN' : state() === 'dirty' ? 'CONFLICTING' : 'MERGEABLE'),
    mergeStateStatus: () => upper(state()),
    additions: () => changesIn(world, to, baseSha, headSha).additions,
    deletions: () => changesIn(world, to, baseSha, headSha).deletions,
    changedFiles: () => changesIn(world, to, baseSha, headSha).files,
    commits: () =>
      commitsIn(world, to, `${baseSha}..${headSha}`).map(({ sha }) => ({
        commit: commitNode(world, to, sha),
      })),
    statusCheckRollup: () => rollupNode(world, to, headSha),
    comments: () => details.comments.map((comment) => commentNode(world, pull, comment)),
    reviewThreads: () => details.threads.map((thread) => threadNode(world, thread)),
    reviewDecision: () => reviewDecisionOf(world, pull),
    reviews: ({ states }: any) => nodesOf(reviews.filter((each) => states?.includes(each.state) ?? true)),
    latestReviews: () => latest(reviews),
    latestOpinionatedReviews: ({ writersOnly }: any) =>
      latest(
        reviews.filter((each) => each.state !== 'COMMENTED' && (!writersOnly || world.canPush(each.author))),
      ),
  };
}

export function repositoryNode(world: World, repository: Repository): object {
  const { owner, name, url } = repository;
  const id = world.idOf(url);
  const issueAt = (number: number) => world.issues.find((each) => each.number === number);
  return {
    ...{
      __typename: 'Repository',
      id: `R_${id}`,
      databaseId: id,
      name,
      nameWithOwner: `${owner}/${name}`,
      url,
    },
    ...{
      owner: actorNode(world, owner),
      isFork: repository !== world.first,
      isPrivate: false,
      isArchived: false,
    },
    ...{
      hasIssuesEnabled: true,
      hasWikiEnabled: false,
      viewerPermission: upper(world.standingOf(VIEWER).permission),
    },
    ...{ mergeCommitAllowed: true, rebaseMergeAllowed: true, squashMergeAllowed: true },
    sshUrl: `git@${world.host}:${owner}/${name}.git`,
    pullRequestTemplates: () =>
      (attempt(world, repository, 'ls-tree', '-r', '--name-only', 'HEAD') ?? '')
        .split('\n')
        .filter((file) => /pull_request_template/i.test(file))
        .map((file) => ({
          filename: file.split('/').at(-1),
          body: attempt(world, repository, 'show', `HEAD:${file}`),
        })),
    parent: () => (repository === world.first ? null : repositoryNode(world, world.first)),
    defaultBranchRef: () => refNode(world, repository, world.defaultBranch),
    ref: ({ qualifiedName }: any) => refNode(world, repository, qualifiedName.replace('refs/heads/', '')),
    object({ oid, expression }: any) {
      const sha = attempt(world, repository, 'rev-parse', '-q', '--verify', `${oid ?? expression}^{commit}`);
      return sha && commitNode(world, repository, sha);
    },
    pullRequest: ({ number }: any) => pullNode(world, world.pull(number, repository)),
    // It goes by the branch's name alone, so it also finds those of every fork.
    pullRequests({ headRefName, baseRefName, states, orderBy }: any) {
      const found = world
        .pullsOf(repository)
        .filter((pull) => [undefined, null, world.details.get(pull)!.branch].includes(headRefName))
        .filter((pull) => (baseRefName ?? pull.base) === pull.base && (states?.includes(pull.state) ?? true));
      return (orderBy?.direction === 'DESC' ? found.reverse() : found).map((pull) => pullNode(world, pull));
    },
    issue({ number }: any) {
      const issue = issueAt(number);
      if (!issue) throw new Refusal(404, `Could not resolve to an Issue with the number of ${number}.`);
      return issueNode(world, issue);
    },
    issueOrPullRequest({ number }: any) {
      const issue = issueAt(number);
      return issue ? issueNode(world, issue) : pullNode(world, world.pull(number, repository));
    },
  };
}
