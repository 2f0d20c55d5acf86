import { z } from 'zod';
import type { Comment, PullRequestSnapshot, Review, Thread } from '../../domain/pull-request';
import { PAGE_SIZE, type GitHubClient } from './client';
import { allOf, pageOf, type Page } from './pages';

export type Discussion = Pick<PullRequestSnapshot, 'threads' | 'reviews' | 'comments'>;

const VERDICTS: Record<string, Review['verdict']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes-requested',
  COMMENTED: 'commented',
  DISMISSED: 'dismissed',
};

const commentSchema = z.object({
  id: z.string(),
  databaseId: z.number().nullish(),
  author: z.object({ __typename: z.string(), login: z.string() }).nullish(),
  authorAssociation: z.string(),
  viewerDidAuthor: z.boolean(),
  body: z.string(),
  url: z.string(),
  createdAt: z.string(),
});
const reviewSchema = commentSchema.extend({
  state: z.string(),
  submittedAt: z.string().nullish(),
  commit: z.object({ oid: z.string() }).nullish(),
});
const remarkSchema = commentSchema.extend({
  state: z.string(),
  diffHunk: z.string(),
  pullRequestReview: z.object({ state: z.string() }).nullish(),
});
const threadSchema = z.object({
  id: z.string(),
  isResolved: z.boolean(),
  isOutdated: z.boolean(),
  path: z.string(),
  line: z.number().nullish(),
  originalLine: z.number().nullish(),
  comments: pageOf(remarkSchema),
});

/** A list of a GraphQL node. */
interface List<Node> {
  of: 'PullRequest' | 'PullRequestReviewThread';
  name: string;
  fields: string;
  schema: z.ZodType<Node>;
}

const COMMENT =
  'id databaseId author { __typename login } authorAssociation viewerDidAuthor body url createdAt';
const REMARKS = listOf(
  'PullRequestReviewThread',
  'comments',
  `${COMMENT} state diffHunk pullRequestReview { state }`,
  remarkSchema,
);
const COMMENTS = listOf('PullRequest', 'comments', COMMENT, commentSchema);
const REVIEWS = listOf('PullRequest', 'reviews', `${COMMENT} state submittedAt commit { oid }`, reviewSchema);
const THREADS = listOf(
  'PullRequest',
  'reviewThreads',
  `id isResolved isOutdated path line originalLine ${selectionOf(REMARKS)}`,
  threadSchema,
);
const firstPages = z.object({
  node: z.object({
    reviewThreads: pageOf(threadSchema),
    reviews: pageOf(reviewSchema),
    comments: pageOf(commentSchema),
  }),
});

/** All that people have written on the pull request with this id, without a review that the user is still drafting. */
export async function readDiscussion(client: GitHubClient, id: string): Promise<Discussion> {
  const lists = [THREADS, REVIEWS, COMMENTS].map((list) => selectionOf(list)).join(' ');
  const query = `query Discussion($id: ID!) { node(id: $id) { ... on PullRequest { ${lists} } } }`;
  const { node } = await client.graphql(query, { id }, firstPages);
  const threads: Thread[] = [];
  for (const thread of await whole(client, id, THREADS, node.reviewThreads)) {
    const { isResolved, isOutdated, path, line, originalLine } = thread;
    const all = await whole(client, thread.id, REMARKS, thread.comments);
    const remarks = all.filter(({ state }) => state !== 'PENDING');
    if (!remarks[0]) continue;
    const place = { file: path, line: line ?? originalLine ?? null, diffHunk: remarks[0].diffHunk };
    const comments = remarks.map((remark): Comment => ({
      ...commentOf(remark),
      ...(remark.pullRequestReview?.state === 'DISMISSED' && { isDismissed: true }),
    }));
    threads.push({ id: thread.id, isResolved, isOutdated, ...place, comments });
  }
  const reviews = (await whole(client, id, REVIEWS, node.reviews)).flatMap((review): Review[] => {
    const verdict = VERDICTS[review.state];
    const createdAt = review.submittedAt ?? review.createdAt;
    return verdict ? [{ ...commentOf(review), createdAt, verdict, commit: review.commit?.oid ?? null }] : [];
  });
  return { threads, reviews, comments: (await whole(client, id, COMMENTS, node.comments)).map(commentOf) };
}

function listOf<Node>(
  of: List<Node>['of'],
  name: string,
  fields: string,
  schema: z.ZodType<Node>,
): List<Node> {
  return { of, name, fields, schema };
}

function selectionOf({ name, fields }: List<unknown>, more = ''): string {
  return `${name}(first: ${PAGE_SIZE}${more}) { pageInfo { hasNextPage endCursor } nodes { ${fields} } }`;
}

function whole<Node>(client: GitHubClient, id: string, list: List<Node>, first: Page<Node>): Promise<Node[]> {
  const selection = `... on ${list.of} { list: ${selectionOf(list, ', after: $after')} }`;
  const query = `query NextPage($id: ID!, $after: String!) { node(id: $id) { ${selection} } }`;
  return allOf(first, async (after) => {
    const schema = z.object({ node: z.object({ list: pageOf(list.schema) }) });
    return (await client.graphql(query, { id, after }, schema)).node.list;
  });
}

function commentOf(comment: z.output<typeof commentSchema>): Comment {
  const { id, databaseId, author, authorAssociation, viewerDidAuthor, body, url, createdAt } = comment;
  const isBot = author?.__typename === 'Bot';
  // GraphQL leaves out the suffix that REST and the web show.
  const login = isBot ? `${author.login.replace(/\[bot\]$/, '')}[bot]` : (author?.login ?? 'ghost');
  return {
    id,
    number: databaseId ?? null,
    author: { login, isBot, association: authorAssociation },
    isOwn: viewerDidAuthor,
    body,
    url,
    createdAt,
  };
}
