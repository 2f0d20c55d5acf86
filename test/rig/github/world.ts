// What the scripted GitHub knows. The REST and GraphQL replies are both made from this.
import type { CheckRun, Ci, Suite } from './checks';
import type { Comment, Review, Thread } from './discussion';

/** The signed-in user, who also owns the first repository. */
export const VIEWER = 'example';

export interface Repository {
  owner: string;
  name: string;
  url: string;
  /** Where git's fetches and pushes go. */
  bare: string;
}

/** A test may write to these, as a person would on the pull request's page. */
export interface PullRequest {
  number: number;
  url: string;
  title: string;
  body: string;
  /** The branch, as `owner:branch` if that is in another repository. */
  head: string;
  base: string;
  state: 'OPEN' | 'CLOSED' | 'MERGED';
  isDraft: boolean;
}

export interface PullDetails {
  id: number;
  author: string;
  to: Repository;
  from: Repository;
  branch: string;
  headSha: string;
  /** The base's tip at the last push to the head. As on GitHub, it does not follow the base. */
  baseSha: string;
  mergeSha: string | null;
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
  /** The fields as they were at `updatedAt`. */
  seen: string;
  /** How often mergeability was asked for, by the two commits that it is about. */
  asked: Map<string, number>;
  comments: Comment[];
  reviews: Review[];
  threads: Thread[];
}

export interface Issue {
  id: number;
  number: number;
  url: string;
  title: string;
  body: string;
  author: string;
  state: 'OPEN' | 'CLOSED';
  createdAt: string;
  comments: Comment[];
}

export type Permission = 'admin' | 'maintain' | 'write' | 'triage' | 'read' | 'none';
export type Association = 'OWNER' | 'MEMBER' | 'COLLABORATOR' | 'CONTRIBUTOR' | 'NONE';

export interface Plan {
  hasDrafts: boolean;
  refusedTokens: string[];
  /** False answers a rerun with 403. */
  allowsReruns: boolean;
  /** How many replies say that mergeability is unknown, after the head or the base has moved. */
  unknownReplies: number;
  /** The base's protection. */
  mustBeUpToDate: boolean;
  requiredChecks: string[];
  requiredApprovals: number;
  /** While true, a pull request keeps showing the head that it had, whatever is pushed. */
  isLagging: boolean;
}

/** An error as GitHub reports it: with this status in REST, and among the `errors` in GraphQL. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** GitHub's own clock, which a test can put ahead. */
export const clock = { aheadMs: 0, now: (): number => Date.now() + clock.aheadMs };

/** GitHub's times have whole seconds. */
export function now(): string {
  return new Date(clock.now()).toISOString().replace(/\.\d+/, '');
}

export function isBot(login: string): boolean {
  return login.endsWith('[bot]');
}

export class World {
  readonly repositories: Repository[] = [];
  readonly pullRequests: PullRequest[] = [];
  readonly details = new WeakMap<PullRequest, PullDetails>();
  readonly issues: Issue[] = [];
  readonly suites: Suite[] = [];
  /** Also those that a rerun has replaced. */
  readonly checkRuns: CheckRun[] = [];
  /** The commits whose checks are set, by the script or by a test. */
  readonly checked = new Set<string>();
  readonly people = new Map<string, { permission: Permission; association: Association }>();
  readonly startedAt = now();
  readonly plan: Plan = {
    hasDrafts: true,
    refusedTokens: [],
    allowsReruns: true,
    unknownReplies: 1,
    mustBeUpToDate: false,
    requiredChecks: [],
    requiredApprovals: 0,
    isLagging: false,
  };
  ci: Ci | null = null;
  private readonly ids = new Map<string, number>();
  private lastId = 1000;

  constructor(
    readonly host: string,
    readonly defaultBranch: string,
    readonly git: (args: string[], cwd: string) => string,
  ) {}

  get api(): string {
    return this.host === 'github.com' ? 'https://api.github.com' : `https://${this.host}/api/v3`;
  }

  get first(): Repository {
    return this.repositories[0]!;
  }

  nextId(): number {
    return ++this.lastId;
  }

  /** The lasting id of a user, a repository or a workflow. */
  idOf(name: string): number {
    if (!this.ids.has(name)) this.ids.set(name, this.nextId());
    return this.ids.get(name)!;
  }

  /** Issues and pull requests share their numbers. */
  nextNumber(): number {
    return Math.max(0, ...[...this.pullRequests, ...this.issues].map(({ number }) => number)) + 1;
  }

  /** In any letter case. */
  repository(owner: string, name: string): Repository {
    const wanted = `${owner}/${name}`.toLowerCase();
    const found = this.repositories.find((each) => `${each.owner}/${each.name}`.toLowerCase() === wanted);
    if (!found) throw new Refusal(404, `Could not resolve to a Repository with the name '${owner}/${name}'.`);
    return found;
  }

  pullsOf(repository: Repository): PullRequest[] {
    return this.pullRequests.filter((pull) => this.details.get(pull)?.to === repository);
  }

  pull(number: number, repository?: Repository): PullRequest {
    const found = (repository ? this.pullsOf(repository) : this.pullRequests).find(
      (pull) => pull.number === number,
    );
    if (!found) throw new Refusal(404, `Could not resolve to a PullRequest with the number of ${number}.`);
    return found;
  }

  /** The repositories are public, so a stranger may read them. */
  standingOf(login: string): { permission: Permission; association: Association } {
    const known = this.people.get(login.toLowerCase());
    if (known) return known;
    if (login === VIEWER) return { permission: 'admin', association: 'OWNER' };
    return { permission: isBot(login) ? 'none' : 'read', association: 'NONE' };
  }

  canPush(login: string): boolean {
    return ['admin', 'maintain', 'write'].includes(this.standingOf(login).permission);
  }
}
