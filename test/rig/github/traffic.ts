// What can happen to a request whatever it asks: rate limits, failures and holds.
import { clock } from './world';

const HOURLY_LIMIT = 5000;

export type Resource = 'core' | 'graphql';

export interface ApiRequest {
  host: string;
  token: string;
  method: string;
  /** With its query string, and without an enterprise host's `/api/v3`. */
  path: string;
  /** For GraphQL, `{ query, variables }`. */
  body: any;
  /** Null until it is answered. */
  status: number | null;
}

/** A pattern is looked for in `METHOD /path`, which for GraphQL is followed by the query. */
export type Match = RegExp | ((request: ApiRequest) => boolean);

export interface Quota {
  limit: number;
  used: number;
  /** In seconds since 1970. */
  reset: number;
}

export interface Failure {
  match: Match;
  status: number;
  message: string;
  headers?: Record<string, string>;
  times: number;
  /** With `after`, the request takes effect and only its reply is lost. */
  when: Moment;
}

export type Moment = 'before' | 'after';

export interface Hold {
  /** Gives the request once it is held. */
  reached(): Promise<ApiRequest>;
  /** Lets it go on, even if its sender is gone. */
  release(): void;
  /** Cuts its connection. One that was held before its effect never has any. */
  drop(): void;
}

export function matches(match: Match, request: ApiRequest): boolean {
  if (typeof match === 'function') return match(request);
  return match.test(`${request.method} ${request.path} ${request.body?.query ?? ''}`.trimEnd());
}

export class Traffic {
  readonly requests: ApiRequest[] = [];
  /** The points that requests have cost, whatever the limit's resets. */
  readonly spent = { core: 0, graphql: 0 };
  readonly failures = new Set<Failure>();
  private readonly quotas = new Map<Resource, Quota>();
  private readonly holds = new Set<{
    match: Match;
    when: Moment;
    wait(request: ApiRequest): Promise<boolean>;
  }>();

  quota(resource: Resource): Quota {
    const seconds = Math.floor(clock.now() / 1000);
    if ((this.quotas.get(resource)?.reset ?? 0) <= seconds)
      this.quotas.set(resource, { limit: HOURLY_LIMIT, used: 0, reset: seconds + 3600 });
    return this.quotas.get(resource)!;
  }

  spend(resource: Resource, points: number): void {
    this.quota(resource).used += points;
    this.spent[resource] += points;
  }

  failureFor(request: ApiRequest, when: Moment): Failure | undefined {
    const found = [...this.failures].find((each) => each.when === when && matches(each.match, request));
    if (found && --found.times <= 0) this.failures.delete(found);
    return found;
  }

  hold(match: Match, when: Moment): Hold {
    let arrive: (request: ApiRequest) => void;
    let decide: (goesOn: boolean) => void;
    const reached = new Promise<ApiRequest>((resolve) => (arrive = resolve));
    const decided = new Promise<boolean>((resolve) => (decide = resolve));
    this.holds.add({ match, when, wait: (request) => (arrive(request), decided) });
    return { reached: () => reached, release: () => decide(true), drop: () => decide(false) };
  }

  /** A hold stops one request. False if that was dropped. */
  async passes(request: ApiRequest, when: Moment): Promise<boolean> {
    const found = [...this.holds].find((each) => each.when === when && matches(each.match, request));
    if (!found) return true;
    this.holds.delete(found);
    return found.wait(request);
  }
}
