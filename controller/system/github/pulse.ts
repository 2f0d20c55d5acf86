import { z } from 'zod';
import type { PullRequestAddress } from '../../domain/pull-request';
import { PAGE_SIZE, type GitHubClient } from './client';
import { GitHubFailure } from './failure';
import { nodesOf, pageInfo } from './pages';

/** GitHub charges a point for a hundred lists, and each pull request has six. */
const BATCH_SIZE = 24;
const PAGE = 'pageInfo { hasNextPage endCursor }';

const count = z.object({ totalCount: z.number() });
const target = z.object({ oid: z.hex() }).nullish();
const contexts = z.object({ pageInfo, nodes: nodesOf(z.unknown()) });
const commit = z.object({
  checkSuites: z.unknown().optional(),
  statusCheckRollup: z.object({ contexts }).nullish(),
});
const pulseSchema = z.object({
  id: z.string(),
  state: z.enum(['OPEN', 'MERGED', 'CLOSED']),
  isDraft: z.boolean(),
  updatedAt: z.string(),
  mergeable: z.string(),
  mergeStateStatus: z.string(),
  headRefName: z.string(),
  headRefOid: z.hex(),
  headRef: z.object({ target }).nullish(),
  baseRefName: z.string(),
  baseRefOid: z.hex(),
  baseRef: z
    .object({
      target,
      refUpdateRule: z.object({ requiredStatusCheckContexts: nodesOf(z.string()) }).nullish(),
    })
    .nullish(),
  totalCommentsCount: z.number().nullish(),
  comments: count,
  reviews: count.nullish(),
  reviewThreads: z.object({ pageInfo, nodes: nodesOf(z.object({ isResolved: z.boolean() })) }),
  commits: z.object({ nodes: nodesOf(z.object({ commit })) }),
});
const batchSchema = z.record(z.string(), z.object({ pullRequest: z.unknown() }).nullish()).nullish();

/** Enough of a pull request to tell what has changed. REST's ETags miss a resolved thread and a moved base. */
export type Pulse = z.output<typeof pulseSchema>;

interface Question {
  address: PullRequestAddress;
  /** The pages so far. */
  answer?: Pulse | GitHubFailure;
}

/** Asks about all of them in one request. One that GitHub refuses does not fail the others. */
export async function readPulses(
  client: GitHubClient,
  addresses: PullRequestAddress[],
): Promise<(Pulse | GitHubFailure | undefined)[]> {
  const questions = addresses.map((address): Question => ({ address }));
  for (let open = questions; open.length > 0; open = open.filter(isUnfinished))
    await ask(client, open.slice(0, BATCH_SIZE));
  return questions.map(({ answer }) => answer);
}

async function ask(client: GitHubClient, questions: Question[]): Promise<void> {
  const parts = questions.map((question, at) => `p${at}: ${selectionOf(question)}`);
  const { data, errors } = await client.graphqlInPart(`query Pulses { ${parts.join(' ')} }`, {});
  const found = client.parse(batchSchema, data);
  for (const [at, question] of questions.entries()) {
    const page = pulseSchema.safeParse(found?.[`p${at}`]?.pullRequest);
    const error = errors.find(({ path }) => !path || path[0] === `p${at}`);
    // A token may be barred from a part, such as the branch's rules. The rest still serves.
    if (page.success) question.answer = joined(pagesOf(question), page.data);
    else question.answer = client.refused(error?.message ?? z.prettifyError(page.error));
  }
}

function pagesOf({ answer }: Question): Pulse | undefined {
  return answer instanceof GitHubFailure ? undefined : answer;
}

function contextsOf(pulse: Pulse | undefined): z.output<typeof contexts> | undefined {
  return pulse?.commits.nodes[0]?.commit.statusCheckRollup?.contexts;
}

function isUnfinished(question: Question): boolean {
  const pulse = pagesOf(question);
  return (
    !question.answer || [pulse?.reviewThreads, contextsOf(pulse)].some((list) => list?.pageInfo.hasNextPage)
  );
}

function joined(pulse: Pulse | undefined, page: Pulse): Pulse {
  if (!pulse) return page;
  const pairs = [
    [pulse.reviewThreads, page.reviewThreads],
    [contextsOf(pulse), contextsOf(page)],
  ];
  for (const [list, more] of pairs) {
    if (!list?.pageInfo.hasNextPage) continue;
    list.pageInfo = more?.pageInfo ?? { hasNextPage: false };
    list.nodes = [...list.nodes, ...(more?.nodes ?? [])];
  }
  return pulse;
}

function selectionOf(question: Question): string {
  const { owner, name, number } = question.address;
  const pulse = pagesOf(question);
  const next = (list: z.output<typeof contexts> | undefined): string =>
    `first: ${PAGE_SIZE}${list?.pageInfo.endCursor ? `, after: ${JSON.stringify(list.pageInfo.endCursor)}` : ''}`;
  return `repository(owner: ${JSON.stringify(owner)}, name: ${JSON.stringify(name)}) { pullRequest(number: ${number}) {
    id state isDraft updatedAt mergeable mergeStateStatus totalCommentsCount
    headRefName headRefOid headRef { target { oid } }
    baseRefName baseRefOid baseRef { target { oid } refUpdateRule { requiredStatusCheckContexts } }
    comments(first: 1) { totalCount }
    reviews(first: 1) { totalCount }
    reviewThreads(${next(pulse?.reviewThreads)}) { ${PAGE} nodes { isResolved } }
    commits(last: 1) { nodes { commit {
      checkSuites(last: ${PAGE_SIZE}) { nodes { status conclusion } }
      statusCheckRollup { contexts(${next(contextsOf(pulse))}) { ${PAGE} nodes {
        ... on CheckRun { databaseId status conclusion }
        ... on StatusContext { context state }
      } } }
    } } }
  } }`;
}
