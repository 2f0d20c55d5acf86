// Issues, comments and reviews.
import {
  addComment,
  addReply,
  commentsOn,
  isOutdated,
  type Comment,
  type ReviewComment,
  type Thread,
} from '../discussion';
import { detailsOf } from '../pulls';
import { Refusal, VIEWER, type Issue, type PullRequest, type World } from '../world';
import { pullIn } from './pulls';
import { apiOf, links, userOf } from './repositories';
import { route, type Call, type Schemas } from './route';

function writtenOf(world: World, { id, author, body }: Pick<Comment, 'id' | 'author' | 'body'>) {
  return { id, body, user: userOf(world, author), author_association: world.standingOf(author).association };
}

function subjectIn({ world, repository, params }: Call<'issue_number'>): Issue | PullRequest {
  const number = Number(params.issue_number);
  const issue = repository === world.first && world.issues.find((each) => each.number === number);
  return issue || world.pull(number, repository);
}

function issueCommentOf(call: Call<'issue_number'>, comment: Comment): Schemas['issue-comment'] {
  const [api, subject] = [apiOf(call.world, call.repository), subjectIn(call)];
  return {
    ...{ ...writtenOf(call.world, comment), node_id: `IC_${comment.id}` },
    ...{ url: `${api}/issues/comments/${comment.id}`, issue_url: `${api}/issues/${subject.number}` },
    html_url: `${subject.url}#issuecomment-${comment.id}`,
    ...{ created_at: comment.createdAt, updated_at: comment.updatedAt },
  };
}

function reviewCommentOf(
  world: World,
  thread: Thread,
  comment: ReviewComment,
): Schemas['pull-request-review-comment'] {
  const { pull, path, line, commit } = thread;
  const { to, headSha } = world.details.get(pull)!;
  const api = apiOf(world, to);
  const [url, html] = [`${api}/pulls/comments/${comment.id}`, `${pull.url}#discussion_r${comment.id}`];
  const [first, parent] = [thread.comments[0]!, `${api}/pulls/${pull.number}`];
  const isOld = isOutdated(world, thread);
  return {
    ...{ ...writtenOf(world, comment), node_id: `PRRC_${comment.id}`, url, html_url: html },
    ...{ pull_request_url: parent, pull_request_review_id: comment.review.id },
    ...{ path, diff_hunk: thread.diffHunk, original_line: line, ...(!isOld && { line }) },
    ...{ commit_id: isOld ? commit : headSha, original_commit_id: commit },
    ...(comment !== first && { in_reply_to_id: first.id }),
    ...{ created_at: comment.createdAt, updated_at: comment.updatedAt },
    _links: { self: { href: url }, html: { href: html }, pull_request: { href: parent } },
  };
}

/** Only a thread's first comment can be replied to. */
function reply(call: Call<'pull_number'>, id: unknown): Schemas['pull-request-review-comment'] {
  const { threads } = detailsOf(call.world, pullIn(call));
  const thread = threads.find(({ comments }) => comments[0]?.id === Number(id));
  if (!thread) throw new Refusal(404, 'Parent comment not found');
  return reviewCommentOf(call.world, thread, addReply(call.world, thread, VIEWER, call.body.body));
}

function isSince({ query }: Call<never>, { updatedAt }: Comment): boolean {
  return Date.parse(updatedAt) >= Date.parse(query.get('since') ?? updatedAt);
}

export const discussionRoutes = [
  route('get', '/repos/{owner}/{repo}/issues/{issue_number}', (call) => {
    const subject = subjectIn(call);
    const { id, author, createdAt } = 'head' in subject ? detailsOf(call.world, subject) : subject;
    const url = `${apiOf(call.world, call.repository)}/issues/${subject.number}`;
    const pull = { url, html_url: subject.url, diff_url: null, patch_url: null };
    return {
      ...{ ...writtenOf(call.world, { id, author, body: subject.body }), node_id: `I_${id}` },
      ...{ url, html_url: subject.url, ...links(url, ['repository', 'labels', 'comments', 'events']) },
      ...{
        number: subject.number,
        title: subject.title,
        state: subject.state === 'OPEN' ? 'open' : 'closed',
      },
      ...{ labels: [], assignee: null, milestone: null, locked: false },
      ...{
        comments: commentsOn(call.world, subject).length,
        ...('head' in subject && { pull_request: pull }),
      },
      ...{
        created_at: createdAt,
        updated_at: createdAt,
        closed_at: subject.state === 'OPEN' ? null : createdAt,
      },
    };
  }),
  route('get', '/repos/{owner}/{repo}/issues/{issue_number}/comments', (call) => {
    const comments = commentsOn(call.world, subjectIn(call)).filter((comment) => isSince(call, comment));
    return call.page(comments).map((comment) => issueCommentOf(call, comment));
  }),
  route('post', '/repos/{owner}/{repo}/issues/{issue_number}/comments', (call) =>
    issueCommentOf(call, addComment(call.world, subjectIn(call), VIEWER, call.body.body)),
  ),
  route('get', '/repos/{owner}/{repo}/pulls/{pull_number}/reviews', (call) => {
    const pull = pullIn(call);
    const parent = `${apiOf(call.world, call.repository)}/pulls/${pull.number}`;
    return call.page(detailsOf(call.world, pull).reviews).map((review) => {
      const html = `${pull.url}#pullrequestreview-${review.id}`;
      return {
        ...{ ...writtenOf(call.world, review), node_id: `PRR_${review.id}`, state: review.state },
        ...{
          html_url: html,
          pull_request_url: parent,
          commit_id: review.commit,
          submitted_at: review.createdAt,
        },
        _links: { html: { href: html }, pull_request: { href: parent } },
      };
    });
  }),
  route('get', '/repos/{owner}/{repo}/pulls/{pull_number}/comments', (call) => {
    const all = detailsOf(call.world, pullIn(call))
      .threads.flatMap((thread) => thread.comments.map((comment) => ({ thread, comment })))
      .filter(({ comment }) => isSince(call, comment))
      .sort((one, other) => one.comment.id - other.comment.id);
    if (call.query.get('sort') === 'updated')
      all.sort((one, other) => one.comment.updatedAt.localeCompare(other.comment.updatedAt));
    if (call.query.has('sort') && call.query.get('direction') === 'desc') all.reverse();
    return call.page(all).map(({ thread, comment }) => reviewCommentOf(call.world, thread, comment));
  }),
  route('post', '/repos/{owner}/{repo}/pulls/{pull_number}/comments', (call) =>
    reply(call, call.body.in_reply_to),
  ),
  route('post', '/repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies', (call) =>
    reply(call, call.params.comment_id),
  ),
];
