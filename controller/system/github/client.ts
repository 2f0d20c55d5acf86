import { z } from 'zod';
import { oneLine } from '../../../protocol/text';
import { GitHubFailure } from './failure';
import type { Gh, GhOutput } from './gh';
import { jsonOf, limitWaitOf, rateLimited, refusalOf, replyOf, timeOf, type Reply } from './reply';

const DEADLINE_MS = 30_000;
const DOWNLOAD_DEADLINE_MS = 120_000;
const MAX_CACHED_CHARACTERS = 8_000_000;
const ALLOW_ESCAPES = '--allow-escape-sequences';
export const PAGE_SIZE = 100;

const graphqlSchema = z.object({
  data: z.unknown().optional(),
  errors: z
    .array(z.object({ message: z.string(), path: z.array(z.union([z.string(), z.number()])).nullish() }))
    .default([]),
});
export type GraphqlReply = z.output<typeof graphqlSchema>;

/** What the clients of one sign-in at one host share. */
export class Account {
  /** By this machine's clock. */
  limitedUntil = 0;
  /** How far GitHub's clock is ahead of this machine's. */
  skewMs = 0;
  /** By path, the least recently used first. */
  private readonly replies = new Map<string, Reply>();

  recall(path: string): Reply | undefined {
    return this.replies.get(path);
  }

  keep(path: string, reply: Reply): void {
    this.replies.delete(path);
    this.replies.set(path, reply);
    let size = [...this.replies.values()].reduce((sum, { body }) => sum + body.length + 1000, 0);
    for (const [oldest, { body }] of this.replies) {
      if (size <= MAX_CACHED_CHARACTERS) return;
      this.replies.delete(oldest);
      size -= body.length + 1000;
    }
  }
}

/**
 * GitHub's API at one host, through `gh api`. Paths are like `repos/owner/name/pulls/1`. Every failure is a
 * `GitHubFailure`. While the account is rate-limited, a call fails without a request.
 */
export class GitHubClient {
  constructor(
    private readonly gh: Pick<Gh, 'call'>,
    readonly host: string,
    readonly account: Account = new Account(),
    private readonly signal?: AbortSignal,
  ) {}

  /** The time by GitHub's clock, with which its time stamps can be compared. */
  now(): number {
    return Date.now() + this.account.skewMs;
  }

  /** A conditional request, which costs nothing of the limit if the answer is the same as last time. */
  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return this.parse(schema, jsonOf(await this.fetch(path)));
  }

  /** Every page of a list. `schema` gives the items of one page. */
  async list<T>(path: string, schema: z.ZodType<T[]>): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1; ; page++) {
      const reply = await this.fetch(
        `${path}${path.includes('?') ? '&' : '?'}per_page=${PAGE_SIZE}&page=${page}`,
      );
      const found = this.parse(schema, jsonOf(reply));
      items.push(...found);
      // An ETag covers the body alone, so a full page that is unchanged may have got a next one.
      const isStaleAndFull = reply.status === 304 && found.length >= PAGE_SIZE;
      if (found.length === 0 || !(isStaleAndFull || reply.headers.link?.includes('rel="next"'))) return items;
    }
  }

  /** Returns the reply's JSON, if it has any. It is never repeated, since a lost reply may hide a success. */
  async send(method: 'POST' | 'PATCH' | 'PUT' | 'DELETE', path: string, body: object = {}): Promise<unknown> {
    return jsonOf(await this.request([path, '--method', method, '--input', '-'], JSON.stringify(body)));
  }

  /** A download such as a job's log. Of a very long one, the middle is left out. */
  async text(path: string): Promise<string> {
    return (await this.request([path], '', DOWNLOAD_DEADLINE_MS)).body;
  }

  /** A query or a mutation, which fails on any error. */
  async graphql<T>(query: string, variables: object, schema: z.ZodType<T>): Promise<T> {
    const { data, errors } = await this.graphqlInPart(query, variables);
    if (errors[0]) throw this.refused(errors[0].message);
    return this.parse(schema, data);
  }

  /** For a query of several things, some of which may fail. */
  async graphqlInPart(query: string, variables: object): Promise<GraphqlReply> {
    const reply = await this.request(['graphql', '--input', '-'], JSON.stringify({ query, variables }));
    return this.parse(graphqlSchema, jsonOf(reply));
  }

  parse<T>(schema: z.ZodType<T>, value: unknown): T {
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
    const message = `${this.host} sent a reply that genie can't read: ${oneLine(z.prettifyError(parsed.error), 200)}`;
    throw new GitHubFailure({ kind: 'error', message });
  }

  refused(reason: string): GitHubFailure {
    return new GitHubFailure({ kind: 'error', message: `${this.host} answered: ${oneLine(reason, 300)}` });
  }

  private async fetch(path: string): Promise<Reply> {
    const known = this.account.recall(path);
    const condition = known ? ['--header', `If-None-Match: ${known.headers.etag ?? ''}`] : [];
    const fresh = await this.request([path, ...condition]);
    const reply = known && fresh.status === 304 ? { ...known, status: 304 } : fresh;
    if (reply.headers.etag) this.account.keep(path, reply);
    return reply;
  }

  private async request(args: string[], input = '', deadlineMs = DEADLINE_MS): Promise<Reply> {
    const { gh, host, account, signal } = this;
    if (Date.now() < account.limitedUntil) throw rateLimited(host, account.limitedUntil);
    const call = (...flags: string[]): Promise<GhOutput> =>
      gh.call(['api', ...args, '--include', '--hostname', host, ...flags], { input, deadlineMs, signal });
    const first = await call();
    // A new gh prints no coloured log without this flag, and an old one does not know the flag.
    const isWithheld = input === '' && first.stderr.includes(ALLOW_ESCAPES);
    const output = isWithheld ? await call(ALLOW_ESCAPES) : first;
    const [reply, now] = [replyOf(output, host), Date.now()];
    account.skewMs = timeOf(reply, now) - now;
    const waitMs = limitWaitOf(reply, now);
    if (waitMs !== null) throw rateLimited(host, (account.limitedUntil = now + waitMs));
    if (reply.status >= 400) throw refusalOf(reply, host);
    return reply;
  }
}
