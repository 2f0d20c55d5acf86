import { changesIn, commitsIn } from '../commits';
import { detailsOf, editPull, mergeStateOf, openPull } from '../pulls';
import { VIEWER, type PullRequest, type Repository, type World } from '../world';
import { apiOf, commitOf, links, repositoryOf, userOf } from './repositories';
import { route, type Call, type Schemas } from './route';

export function pullIn({ world, repository, params }: Call<'pull_number'>): PullRequest {
  return world.pull(Number(params.pull_number), repository);
}

function listed(world: World, pull: PullRequest) {
  const details = detailsOf(world, pull);
  const { id, to, author, closedAt } = details;
  const url = `${apiOf(world, to)}/pulls/${pull.number}`;
  const end = (repository: Repository, ref: string, sha: string) => ({
    ...{ label: `${repository.owner}:${ref}`, ref, sha },
    ...{ repo: repositoryOf(world, repository), user: userOf(world, repository.owner) },
  });
  const self = { href: url };
  return {
    ...{ id, node_id: `PR_${id}`, number: pull.number, url, html_url: pull.url },
    ...links(url, [
      'diff',
      'patch',
      'issue',
      'commits',
      'review_comments',
      'review_comment',
      'comments',
      'statuses',
    ]),
    state: pull.state === 'OPEN' ? ('open' as const) : ('closed' as const),
    ...{ title: pull.title, body: pull.body === '' ? null : pull.body, draft: pull.isDraft },
    ...{ user: userOf(world, author), author_association: world.standingOf(author).association },
    ...{ created_at: details.createdAt, updated_at: details.updatedAt, closed_at: closedAt },
    ...{ merged_at: pull.state === 'MERGED' ? closedAt : null, merge_commit_sha: details.mergeSha },
    ...{ locked: false, labels: [], milestone: null, assignee: null, auto_merge: null },
    head: end(details.from, details.branch, details.headSha),
    base: end(to, pull.base, details.baseSha),
    _links: {
      ...{ self, html: { href: pull.url }, issue: self, comments: self, commits: self, statuses: self },
      ...{ review_comments: self, review_comment: self },
    },
  } satisfies Schemas['pull-request-simple'];
}

function whole(world: World, pull: PullRequest): Schemas['pull-request'] {
  const state = mergeStateOf(world, pull);
  const { to, baseSha, headSha, comments, threads } = world.details.get(pull)!;
  const { additions, deletions, files } = changesIn(world, to, baseSha, headSha);
  const merged = pull.state === 'MERGED';
  return {
    ...listed(world, pull),
    ...{ merged, merged_by: merged ? userOf(world, to.owner) : null, maintainer_can_modify: false },
    ...{ mergeable: state === 'unknown' ? null : state !== 'dirty', mergeable_state: state },
    ...{ comments: comments.length, review_comments: threads.flatMap((each) => each.comments).length },
    commits: commitsIn(world, to, `${baseSha}..${headSha}`).length,
    ...{ additions, deletions, changed_files: files },
  };
}

export const pullRoutes = [
  route('get', '/repos/{owner}/{repo}/pulls', ({ world, repository, query, page }) => {
    const [state, head, base] = [query.get('state') ?? 'open', query.get('head'), query.get('base')];
    const found = world
      .pullsOf(repository)
      .map((pull) => listed(world, pull))
      .filter((pull) => [pull.state, 'all'].includes(state) && (base ?? pull.base.ref) === pull.base.ref)
      // GitHub ignores a head without its owner.
      .filter((pull) => !head?.includes(':') || head.toLowerCase() === pull.head.label.toLowerCase());
    const sort = query.get('sort') ?? 'created';
    if (sort === 'updated') found.sort((one, other) => one.updated_at.localeCompare(other.updated_at));
    const direction = query.get('direction') ?? (sort === 'created' ? 'desc' : 'asc');
    return page(direction === 'desc' ? found.reverse() : found);
  }),
  route('post', '/repos/{owner}/{repo}/pulls', ({ world, repository, body: sent }) => {
    const { head, base, title = '', body, draft: isDraft } = sent;
    return whole(world, openPull(world, repository, { head, base, title, body, isDraft, author: VIEWER }));
  }),
  route('get', '/repos/{owner}/{repo}/pulls/{pull_number}', (call) => whole(call.world, pullIn(call))),
  route('patch', '/repos/{owner}/{repo}/pulls/{pull_number}', (call) => {
    const { title, body, base, state } = call.body;
    editPull(call.world, pullIn(call), { title, body, base, state: state?.toUpperCase() });
    return whole(call.world, pullIn(call));
  }),
  route('get', '/repos/{owner}/{repo}/pulls/{pull_number}/commits', (call) => {
    const { to, baseSha, headSha } = detailsOf(call.world, pullIn(call));
    const commits = commitsIn(call.world, to, `${baseSha}..${headSha}`);
    return call.page(commits).map((commit) => commitOf(call.world, to, commit));
  }),
];
