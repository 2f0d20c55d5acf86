import { z } from 'zod';
import { oneLine } from '../../../protocol/text';
import { GitHubFailure } from './failure';
import type { GhOutput } from './gh';

/** GitHub asks for a minute's wait where a limit names no time. */
const LIMIT_WAIT_MS = 60_000;
/** No limit of GitHub's lasts longer than an hour. */
const MAX_LIMIT_WAIT_MS = 3_660_000;
const OFFLINE =
  /error connecting to|dial (tcp|unix)|no such host|connection (refused|reset)|network is unreachable|time(d )?out|proxyconnect|\bEOF\b|broken pipe/i;

const problemSchema = z.object({
  message: z.string().optional(),
  errors: z
    .array(z.object({ type: z.string().optional(), message: z.string() }))
    .optional()
    .catch(undefined),
});

export interface Reply {
  status: number;
  /** By their names in lower case. */
  headers: Record<string, string>;
  body: string;
}

/** Reads what `gh api --include` printed. Throws if GitHub did not answer. */
export function replyOf({ stdout, stderr, isLate }: GhOutput, host: string): Reply {
  const [head = '', status] = /^HTTP\/[\d.]+ (\d{3})[^]*?\r?\n\r?\n/.exec(stdout) ?? [];
  if (isLate) throw offline(host, 'It did not answer in time.');
  if (status === undefined) {
    if (/gh auth login|GH_TOKEN/.test(stderr)) throw signedOut(host, null);
    if (OFFLINE.test(stderr)) throw offline(host, 'Check the network.');
    throw new GitHubFailure({ kind: 'error', message: `gh failed: ${oneLine(stderr, 300)}` });
  }
  const headers = [...head.matchAll(/^([\w-]+): (.*)$/gm)].map(
    ([, name = '', value = '']) => [name.toLowerCase(), value.trim()] as const,
  );
  return { status: Number(status), headers: Object.fromEntries(headers), body: stdout.slice(head.length) };
}

/** GitHub's time when it replied, in milliseconds. */
export function timeOf({ headers }: Reply, now: number): number {
  return Date.parse(headers.date ?? '') || now;
}

/** How long to leave GitHub alone, if the reply says that a limit is reached. */
export function limitWaitOf(reply: Reply, now: number): number | null {
  const { status, headers } = reply;
  const isUsedUp = headers['x-ratelimit-remaining'] === '0';
  const isRefused = status === 403 || status === 429;
  // GraphQL reports its limit with the status 200.
  const { message = '', errors = [] } = isRefused || reply.body.includes('"errors"') ? problemOf(reply) : {};
  const isLimited =
    status === 429 ||
    errors.some(({ type }) => type?.startsWith('RATE_LIMIT')) ||
    (isRefused && (isUsedUp || 'retry-after' in headers || /rate limit|abuse/i.test(message)));
  if (!isLimited) return null;
  const told = Number(headers['retry-after']) * 1000;
  const untilReset = isUsedUp ? Number(headers['x-ratelimit-reset']) * 1000 - timeOf(reply, now) + 1000 : NaN;
  return Math.min([told, untilReset].find((wait) => wait > 0) ?? LIMIT_WAIT_MS, MAX_LIMIT_WAIT_MS);
}

export function rateLimited(host: string, until: number): GitHubFailure {
  const message = `${host} has rate-limited your account. Genie asks again when the limit ends.`;
  return new GitHubFailure({ kind: 'rate-limited', message, until: new Date(until).toISOString() });
}

/** For a reply with an error's status. */
export function refusalOf(reply: Reply, host: string): GitHubFailure {
  const { status } = reply;
  if (status === 401) return signedOut(host, status);
  const said = oneLine(problemOf(reply).message ?? '', 300);
  const message = `${host} answered with HTTP ${status}${said ? `: ${said}` : '.'}`;
  return new GitHubFailure({ kind: 'error', message }, status);
}

/** Undefined unless the body is JSON. */
export function jsonOf({ body }: Pick<Reply, 'body'>): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

function problemOf(reply: Reply): z.output<typeof problemSchema> {
  return problemSchema.safeParse(jsonOf(reply)).data ?? {};
}

function offline(host: string, more: string): GitHubFailure {
  return new GitHubFailure({ kind: 'offline', message: `${host} can't be reached. ${more}` });
}

function signedOut(host: string, status: number | null): GitHubFailure {
  const message = `gh is not signed in to ${host}. Run 'gh auth login --hostname ${host}'.`;
  return new GitHubFailure({ kind: 'signed-out', message }, status);
}
