// What tests do to the scripted GitHub: all that people, their CI and the network would.
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Sandbox } from '../sandbox';
import { latestChecks, setChecks, type Check, type Ci } from './checks';
import { pushFiles, resolve } from './commits';
import { addComment, addReply, addReview, addThread, type NewThread, type Thread } from './discussion';
import { addRemote, configureGh, offlineMark, useGh, writeHelper, type GhBuild } from './programs';
import { detailsOf, editPull, mergePull, openPull, type MergeMethod, type NewPull } from './pulls';
import { createApi } from './server';
import { matches, Traffic, type Failure, type Match, type Moment, type Resource } from './traffic';
import {
  clock,
  now,
  VIEWER,
  World,
  type Association,
  type Issue,
  type Permission,
  type Repository,
} from './world';

export type { Check, PushedCommit } from './checks';
export type { Comment, Review, Thread } from './discussion';
export { addRemote, GH_BUILDS, type GhBuild } from './programs';
export type { ApiRequest, Hold } from './traffic';
export { VIEWER, type PullRequest, type Repository } from './world';

export type GitHub = Awaited<ReturnType<typeof startGitHub>>;

/** A pull request's number stands for its head, and a string for a branch or commit of the first repository. */
type Target = number | string;

/**
 * A scripted GitHub for the real `gh`, one per sandbox. `repo` gets an `origin` at `host` that holds its
 * current branch; git's fetches and pushes go to `bare`.
 */
export async function startGitHub(box: Sandbox, repo = box.repo, host = 'github.com') {
  const defaultBranch = box.git(['branch', '--show-current'], repo);
  const world = new World(host, defaultBranch, (args, cwd) => box.git(args, cwd));
  const traffic = new Traffic();

  function create(owner: string, name: string): Repository {
    const bare = box.makeFolder(`github/${owner}/${name}.git`.toLowerCase());
    box.git(['init', '-q', '--bare', '-b', defaultBranch], bare);
    world.repositories.push({ owner, name, url: `https://${host}/${owner}/${name}`, bare });
    return world.repositories.at(-1)!;
  }

  const first = create(VIEWER, path.basename(repo).replace(/[^\w.-]/g, '-'));
  writeHelper(box, host);
  addRemote(box, repo, 'origin', `${first.url}.git`);
  box.git(['push', '-qu', 'origin', defaultBranch], repo);
  box.git(['remote', 'set-head', 'origin', defaultBranch], repo);

  const server = createApi(world, traffic);
  // Not in the sandbox, whose path may be too long for a socket.
  const socket = path.join(mkdtempSync('/tmp/genie-gh-'), 'api.sock');
  const listen = () => once(server.listen(socket).unref(), 'listening');
  async function close(): Promise<void> {
    const closed = new Promise((done) => server.close(done));
    server.closeAllConnections();
    await closed;
  }
  await listen();
  useGh(box, 'system');
  configureGh(box, socket, host);

  const details = (number: number) => detailsOf(world, world.pull(number));
  const commitOf = (target: Target): [Repository, string] =>
    typeof target === 'number'
      ? [details(target).to, details(target).headSha]
      : [first, resolve(world, first, target)];

  /** Fails the matching requests `times` times, or until the returned function is called. */
  function fail(match: Match, status: number, options: Partial<Omit<Failure, 'match' | 'status'>> = {}) {
    const failure: Failure = {
      match,
      status,
      message: 'Server Error',
      times: Infinity,
      when: 'before',
      ...options,
    };
    traffic.failures.add(failure);
    return () => void traffic.failures.delete(failure);
  }

  return {
    bare: first.bare,
    url: first.url,
    pullRequests: world.pullRequests,
    plan: world.plan,
    useGh: (build: GhBuild) => useGh(box, build),

    /** A copy of the first repository as it is now. */
    fork(owner: string, name = first.name): Repository {
      const made = create(owner, name);
      box.git(['fetch', '-q', first.bare, 'refs/heads/*:refs/heads/*'], made.bare);
      return made;
    },
    /** Somebody's commit on a branch. A file whose text is null is deleted. Returns the commit. */
    push(target: Target, files: Record<string, string | null>, message = 'Pushed by a person'): string {
      const { from, branch } = typeof target === 'number' ? details(target) : { from: first, branch: target };
      return pushFiles(world, from, branch, files, message);
    },
    /** Puts a pull request's branch at any commit. */
    setBranch(number: number, commit: string): void {
      box.git(['update-ref', `refs/heads/${details(number).branch}`, commit], details(number).from.bare);
    },
    open: (pull: NewPull) => openPull(world, first, pull),
    headOf: (target: Target) => commitOf(target)[1],
    /** Returns the base's new tip. */
    merge(number: number, method: MergeMethod = 'squash', { deleteBranch = false } = {}): string {
      const tip = mergePull(world, world.pull(number), method);
      const { from, branch } = details(number);
      if (deleteBranch) box.git(['update-ref', '-d', `refs/heads/${branch}`], from.bare);
      return tip;
    },
    close: (number: number) => editPull(world, world.pull(number), { state: 'CLOSED' }),
    reopen: (number: number) => editPull(world, world.pull(number), { state: 'OPEN' }),

    /** Gives the checks of each commit that has none yet, also of the base's. */
    ci: (script: Ci | null) => void (world.ci = script),
    /** Replaces one commit's checks. */
    setChecks: (target: Target, checks: Check[]) => setChecks(world, ...commitOf(target), checks),
    /** Each has its `id`, and its `attempt`, which a rerun raises. */
    checksOf: (target: Target) => latestChecks(world, ...commitOf(target)),

    /** Anybody else is a stranger, who can only read. */
    addPerson(
      login: string,
      permission: Permission = 'write',
      association: Association = 'COLLABORATOR',
    ): void {
      world.people.set(login.toLowerCase(), { permission, association });
    },
    addIssue(issue: Pick<Issue, 'title'> & Partial<Issue>): Issue {
      const { number = world.nextNumber() } = issue;
      const made = { id: world.nextId(), number, url: `${first.url}/issues/${number}`, createdAt: now() };
      world.issues.push({ ...made, body: '', author: VIEWER, state: 'OPEN', comments: [], ...issue });
      return world.issues.at(-1)!;
    },
    addComment: (number: number, author: string, body: string) =>
      addComment(world, world.pull(number), author, body),
    addReview: (number: number, review: Parameters<typeof addReview>[2]) =>
      addReview(world, world.pull(number), review),
    /** Set the thread's `isResolved` to resolve it. */
    addThread: (number: number, thread: NewThread) => addThread(world, world.pull(number), thread),
    reply: (thread: Thread, author: string, body: string) => addReply(world, thread, author, body),
    commentsOf: (number: number) => details(number).comments,
    reviewsOf: (number: number) => details(number).reviews,
    threadsOf: (number: number) => details(number).threads,

    requests: traffic.requests,
    requestsFor: (match: Match) => traffic.requests.filter((request) => matches(match, request)),
    spent: traffic.spent,
    fail,
    /** Holds the next matching request, before or after it takes effect. */
    hold: (match: Match, when: Moment = 'before') => traffic.hold(match, when),
    /** Leaves `remaining` points of the hourly limit, which is whole again after `seconds`. */
    limitRate(seconds: number, { remaining = 0, resources = ['core', 'graphql'] as Resource[] } = {}): void {
      for (const quota of resources.map((resource) => traffic.quota(resource)))
        Object.assign(quota, {
          used: quota.limit - remaining,
          reset: Math.ceil(clock.now() / 1000) + seconds,
        });
    },
    /** The secondary limit: refuses requests for `seconds`, and says so in `Retry-After`. */
    throttle(seconds: number, status: 403 | 429 = 403) {
      const end = Date.now() + seconds * 1000;
      const message =
        'You have exceeded a secondary rate limit. Please wait a few minutes before you try again.';
      return fail(() => Date.now() < end, status, { message, headers: { 'retry-after': String(seconds) } });
    },
    /** Puts GitHub's clock ahead. Genie goes by that clock when it waits for checks to appear. */
    pass: (seconds: number) => void (clock.aheadMs += seconds * 1000),
    signOut: () => configureGh(box, socket, null),
    signIn: () => configureGh(box, socket, host),
    /** For git as well as gh. */
    async goOffline(): Promise<void> {
      writeFileSync(offlineMark(box), '');
      await close();
    },
    async goOnline(): Promise<void> {
      rmSync(offlineMark(box));
      await listen();
    },
    async stop(): Promise<void> {
      clock.aheadMs = 0;
      await close();
      rmSync(path.dirname(socket), { recursive: true, force: true });
    },
  };
}
