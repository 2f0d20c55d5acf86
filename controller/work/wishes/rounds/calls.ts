// What a round asks of GitHub, besides what the follower reads.
import { z } from 'zod';
import {
  repositoryPath,
  type Check,
  type Comment,
  type PullRequestSnapshot,
} from '../../../domain/pull-request';
import type { Reply } from '../../../domain/rounds';
import { readChecks } from '../../../system/github/checks';
import type { GitHubClient } from '../../../system/github/client';
import { readDiscussion } from '../../../system/github/discussion';
import { GitHubFailure } from '../../../system/github/failure';
import type { BaseChecks } from './red-checks';

const permissionSchema = z.object({ permission: z.string() });
const runSchema = z.object({ status: z.string().nullish(), run_attempt: z.number().default(1) });
const reviewSchema = z.object({ node: z.object({ authorCanPushToRepository: z.boolean() }) });
const CAN_PUSH =
  'query CanPush($id: ID!) { node(id: $id) { ... on PullRequestReview { authorCanPushToRepository } } }';

export class Calls {
  private readonly repository: string;

  constructor(
    private readonly client: GitHubClient,
    private readonly pull: PullRequestSnapshot,
  ) {
    this.repository = repositoryPath(pull.address);
  }

  /** False also where GitHub won't tell. */
  async mayWrite(login: string): Promise<boolean> {
    const path = `${this.repository}/collaborators/${encodeURIComponent(login)}/permission`;
    const answer = await orRefusal(this.client.get(path, permissionSchema));
    if (!(answer instanceof GitHubFailure)) return ['admin', 'maintain', 'write'].includes(answer.permission);
    // Only those who may push can ask that, so through a fork the person's review has to tell.
    const review = this.pull.reviews.findLast(({ author }) => author.login === login);
    if (!review) return false;
    const { data } = await this.client.graphqlInPart(CAN_PUSH, { id: review.id });
    return reviewSchema.safeParse(data).data?.node.authorCanPushToRepository ?? false;
  }

  async isRepeated(run: number): Promise<boolean> {
    const found = await orRefusal(this.client.get(`${this.repository}/actions/runs/${run}`, runSchema));
    return !(found instanceof GitHubFailure) && (found.run_attempt > 1 || found.status !== 'completed');
  }

  /** False if GitHub does not allow it, as on a fork's parent. */
  async rerun(run: number): Promise<boolean> {
    const path = `${this.repository}/actions/runs/${run}/rerun-failed-jobs`;
    return !((await orRefusal(this.client.send('POST', path))) instanceof GitHubFailure);
  }

  /** Null if the check has none, or it can't be had. Logs come from another host, which a proxy may bar for good. */
  async logOf({ actions }: Check): Promise<string | null> {
    if (!actions?.job) return null;
    return this.client.text(`${this.repository}/actions/jobs/${actions.job}/logs`).catch((error: unknown) => {
      if (error instanceof GitHubFailure && error.unread.kind !== 'rate-limited') return null;
      throw error;
    });
  }

  /** `mergedIn` is the base's commit that the pull request has. */
  async baseChecks(mergedIn: string): Promise<BaseChecks> {
    const { address, base } = this.pull;
    const of = async (commit: string): Promise<Check[]> => {
      const checks = await orRefusal(readChecks(this.client, address, commit));
      return checks instanceof GitHubFailure ? [] : checks;
    };
    const tip = await of(base.commit);
    return { tip, mergedIn: mergedIn === base.commit ? tip : await of(mergedIn) };
  }

  async everyComment(): Promise<Comment[]> {
    const { threads, comments } = await readDiscussion(this.client, this.pull.id);
    return [...threads.flatMap((thread) => thread.comments), ...comments];
  }

  /** Returns why GitHub refused it, or null. A review has no thread, so its reply goes to the conversation. */
  async reply({ thread }: Reply, body: string): Promise<string | null> {
    const { number } = this.pull.address;
    const path = thread
      ? `pulls/${number}/comments/${thread.first ?? 0}/replies`
      : `issues/${number}/comments`;
    const answer = await orRefusal(this.client.send('POST', `${this.repository}/${path}`, { body }));
    return answer instanceof GitHubFailure ? answer.message : null;
  }
}

/** Gives a refusal that would come again as a result. An outage or a limit is still thrown. */
async function orRefusal<T>(request: Promise<T>): Promise<T | GitHubFailure> {
  try {
    return await request;
  } catch (error) {
    const isRefusal =
      error instanceof GitHubFailure && error.unread.kind === 'error' && (error.status ?? 500) < 500;
    if (isRefusal) return error;
    throw error;
  }
}
