// Comments, reviews and review threads. A bot's login ends in `[bot]` here, as it does in REST.
import { attempt } from './commits';
import { checkBody, detailsOf } from './pulls';
import { now, type Issue, type PullRequest, type World } from './world';

export interface Comment {
  id: number;
  author: string;
  body: string;
  createdAt: string;
  updatedAt: string;
}

export interface Review extends Comment {
  state: 'APPROVED' | 'CHANGES_REQUESTED' | 'COMMENTED' | 'DISMISSED';
  commit: string;
}

export interface ReviewComment extends Comment {
  review: Review;
}

export interface Thread {
  id: number;
  pull: PullRequest;
  path: string;
  line: number;
  commit: string;
  diffHunk: string;
  isResolved: boolean;
  /** Unless this is set, a thread is outdated once its line has changed. */
  isOutdated?: boolean;
  comments: ReviewComment[];
}

export interface NewThread {
  author: string;
  body: string;
  path: string;
  line?: number;
  isResolved?: boolean;
  isOutdated?: boolean;
  /** The review that it is part of. By default it gets one of its own, without a text. */
  review?: Review;
}

function written(world: World, author: string, body: string): Comment {
  checkBody(body);
  return { id: world.nextId(), author, body, createdAt: now(), updatedAt: now() };
}

export function commentsOn(world: World, subject: PullRequest | Issue): Comment[] {
  return 'comments' in subject ? subject.comments : world.details.get(subject)!.comments;
}

export function addComment(
  world: World,
  subject: PullRequest | Issue,
  author: string,
  body: string,
): Comment {
  const comment = written(world, author, body);
  commentsOn(world, subject).push(comment);
  if ('head' in subject) world.details.get(subject)!.updatedAt = now();
  return comment;
}

export function addReview(
  world: World,
  pull: PullRequest,
  { author, state, body = '' }: Pick<Review, 'author' | 'state'> & { body?: string },
): Review {
  const details = detailsOf(world, pull);
  const review = { ...written(world, author, body), state, commit: details.headSha };
  details.reviews.push(review);
  details.updatedAt = now();
  return review;
}

export function addThread(world: World, pull: PullRequest, wanted: NewThread): Thread {
  const { author, body, path, line = 1, isResolved = false, isOutdated } = wanted;
  const review = wanted.review ?? addReview(world, pull, { author, state: 'COMMENTED' });
  const { commit } = review;
  const shown = linesOf(world, pull, commit, path).slice(0, line).slice(-4);
  const header = `@@ -0,0 +${line - shown.length + 1},${shown.length} @@`;
  const diffHunk = [header, ...shown.map((text) => `+${text}`)].join('\n');
  const comments = [{ ...written(world, author, body), review }];
  const thread = { id: world.nextId(), pull, path, line, commit, diffHunk, isResolved, isOutdated, comments };
  world.details.get(pull)!.threads.push(thread);
  return thread;
}

/** As on GitHub, each reply comes with a review that has no text. */
export function addReply(world: World, thread: Thread, author: string, body: string): ReviewComment {
  const comment = written(world, author, body);
  thread.comments.push({ ...comment, review: addReview(world, thread.pull, { author, state: 'COMMENTED' }) });
  return thread.comments.at(-1)!;
}

export function isOutdated(world: World, thread: Thread): boolean {
  const { pull, path, line, commit } = thread;
  const { headSha } = world.details.get(pull)!;
  const at = (sha: string) => linesOf(world, pull, sha, path)[line - 1];
  return thread.isOutdated ?? (headSha !== commit && at(headSha) !== at(commit));
}

const files = new Map<string, string[]>();

function linesOf(world: World, pull: PullRequest, commit: string, path: string): string[] {
  const name = `${commit}:${path}`;
  if (!files.has(name))
    files.set(name, attempt(world, world.details.get(pull)!.to, 'show', name)?.split('\n') ?? []);
  return files.get(name)!;
}
