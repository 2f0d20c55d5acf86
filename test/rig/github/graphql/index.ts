// The fields of Query and Mutation.
import { addComment, addReply, type Thread } from '../discussion';
import { editPull, openPull } from '../pulls';
import type { Quota } from '../traffic';
import { Refusal, VIEWER, type PullRequest, type World } from '../world';
import { execute, type Query } from './execute';
import {
  actorNode,
  commentNode,
  pullNode,
  repositoryNode,
  reviewCommentNode,
  reviewNode,
  threadNode,
} from './nodes';

export function answerGraphql(world: World, query: Query, quota: Quota): { reply: object; cost: number } {
  function byId<Item>(id: string, items: Item[], idOf: (item: Item) => string): Item {
    const found = items.find((item) => idOf(item) === id);
    if (!found) throw new Refusal(404, `Could not resolve to a node with the global id of '${id}'`);
    return found;
  }
  const threads = () => world.pullRequests.flatMap((pull) => world.details.get(pull)!.threads);
  const threadAt = (id: string): Thread => byId(id, threads(), (each) => `PRRT_${each.id}`);
  const pullAt = (id: string) => byId(id, world.pullRequests, (each) => `PR_${world.details.get(each)!.id}`);
  function node(id: string): object {
    if (id.startsWith('PRRT_')) return threadNode(world, threadAt(id));
    if (!id.startsWith('PRR_')) return pullNode(world, pullAt(id));
    const reviews = world.pullRequests.flatMap((pull) =>
      world.details.get(pull)!.reviews.map((review) => ({ pull, review })),
    );
    const { pull, review } = byId(id, reviews, (each) => `PRR_${each.review.id}`);
    return reviewNode(world, pull, review);
  }

  function edit(id: string, changes: Partial<PullRequest>): object {
    editPull(world, pullAt(id), changes);
    return { pullRequest: pullNode(world, pullAt(id)) };
  }
  function resolve(id: string, isResolved: boolean): object {
    return { thread: threadNode(world, Object.assign(threadAt(id), { isResolved })) };
  }

  return execute(query, (cost) => ({
    viewer: actorNode(world, VIEWER),
    repository: ({ owner, name }: any) => repositoryNode(world, world.repository(owner, name)),
    node: ({ id }: any) => node(id),
    nodes: ({ ids }: any) => ids.map(node),
    rateLimit: {
      ...{ cost, limit: quota.limit, used: quota.used + cost, remaining: quota.limit - quota.used - cost },
      resetAt: new Date(quota.reset * 1000).toISOString(),
    },
    createPullRequest({ input }: any) {
      const to = byId(input.repositoryId, world.repositories, ({ url }) => `R_${world.idOf(url)}`);
      const { title, body, headRefName: head, baseRefName: base, draft: isDraft } = input;
      return { pullRequest: pullNode(world, openPull(world, to, { title, body, head, base, isDraft })) };
    },
    updatePullRequest: ({ input: { pullRequestId, title, body, baseRefName, state } }: any) =>
      edit(pullRequestId, { title, body, base: baseRefName, state }),
    convertPullRequestToDraft: ({ input }: any) => edit(input.pullRequestId, { isDraft: true }),
    markPullRequestReadyForReview: ({ input }: any) => edit(input.pullRequestId, { isDraft: false }),
    closePullRequest: ({ input }: any) => edit(input.pullRequestId, { state: 'CLOSED' }),
    reopenPullRequest: ({ input }: any) => edit(input.pullRequestId, { state: 'OPEN' }),
    resolveReviewThread: ({ input }: any) => resolve(input.threadId, true),
    unresolveReviewThread: ({ input }: any) => resolve(input.threadId, false),
    addPullRequestReviewThreadReply({ input }: any) {
      const thread = threadAt(input.pullRequestReviewThreadId);
      return { comment: reviewCommentNode(world, thread, addReply(world, thread, VIEWER, input.body)) };
    },
    addComment({ input }: any) {
      const pull = pullAt(input.subjectId);
      return { commentEdge: { node: commentNode(world, pull, addComment(world, pull, VIEWER, input.body)) } };
    },
  }));
}
