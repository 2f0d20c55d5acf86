import type { PullRequestState } from '../../../protocol/pull-requests';
import {
  isRed,
  type Check,
  type PullRequestAddress,
  type PullRequestReading,
  type PullRequestSnapshot,
} from '../../domain/pull-request';
import type { AwakeClock } from '../../support/clock';
import type { Git } from '../../system/git/run';
import { readChecks } from '../../system/github/checks';
import type { GitHubClient } from '../../system/github/client';
import { readDiscussion, type Discussion } from '../../system/github/discussion';
import { GitHubFailure } from '../../system/github/failure';
import type { Pulse } from '../../system/github/pulse';
import { BARRED_MS, isRecheckDue, MAX_LAG_MS, MAX_UNKNOWN_MS, nextLookIn } from './pace';
import { checksBarred, MERGEABILITY_UNKNOWN, neverReported } from './reasons';
import { verdictOn, type Verdict } from './verdict';

const MAX_FAILED_NAMES = 5;
const STATES: Record<Pulse['state'], PullRequestState> = { OPEN: 'open', MERGED: 'merged', CLOSED: 'closed' };
const MERGEABLE: Record<string, boolean> = { MERGEABLE: true, CONFLICTING: false };

export interface Sighting {
  client: GitHubClient;
  pulse: Pulse;
  before: PullRequestReading;
  /** Genie's last push before the pulse was asked for. */
  pushed: string | null;
  git: () => Git;
  /** Reads the checks even if the pulse shows no change in them. */
  isThorough: boolean;
}

export interface Finding {
  snapshot: PullRequestSnapshot;
  reading: PullRequestReading;
  isNew: boolean;
  nextLookInMs: number;
}

interface ChecksRead {
  list: Check[];
  /** What GitHub said, if the sign-in may not read them. */
  refusal?: string;
}

/** Reads one pull request. It keeps the parts that it has read, and reads again only those that a pulse shows changed. */
export class Reader {
  private checks?: ChecksRead & { sign: string; at: number };
  private discussion?: { sign: string; value: Discussion };
  private lag?: { pushed: string; since: number };
  private unknown?: { commits: string; since: number };
  private last?: { json: string; at: number };

  constructor(
    readonly url: string,
    readonly address: PullRequestAddress,
    private readonly clock: Pick<AwakeClock, 'now'>,
  ) {}

  async read(sighting: Sighting): Promise<Finding> {
    const { client, pulse, before, pushed } = sighting;
    const state = STATES[pulse.state];
    const isLagging = state === 'open' && (await this.isLagging(sighting));
    const mergeable = isLagging ? null : (MERGEABLE[pulse.mergeable] ?? null);
    const commit = pulse.headRefOid;
    const head = { commit, since: headSince(sighting) };
    const isSameHead = before.head?.commit === commit;
    const earlierNames = isSameHead || before.names.length === 0 ? before.earlierNames : before.names;
    const required =
      state === 'open' ? (pulse.baseRef?.refUpdateRule?.requiredStatusCheckContexts ?? []) : [];
    const hasConflict = mergeable === false && !(isSameHead && before.checks === 'none');
    const evidence = { since: Date.parse(head.since), required, earlierNames, hasConflict };
    // No later check matters to one that has ended.
    const judge = (checks: Check[]): Verdict =>
      verdictOn({ ...evidence, checks }, state === 'open' ? client.now() : Infinity);

    const { list: checks, refusal }: ChecksRead = isLagging
      ? { list: [] }
      : await this.checksOf(sighting, judge);
    const isBarred = refusal !== undefined;
    const verdict: Verdict = isLagging || isBarred ? { state: 'pending', changesInMs: null } : judge(checks);
    const discussion = await this.discussionOf(sighting);
    const facts = {
      url: this.url,
      address: this.address,
      id: pulse.id,
      state,
      isDraft: pulse.isDraft,
      head: { branch: pulse.headRefName, commit },
      base: { branch: pulse.baseRefName, commit: pulse.baseRef?.target?.oid ?? pulse.baseRefOid },
      isLagging,
      mergeable,
      isBehind: !isLagging && pulse.mergeStateStatus === 'BEHIND',
      checks,
      checksState: verdict.state,
    };
    const isNew = this.note(JSON.stringify([facts, this.discussion?.sign]));
    const reading: PullRequestReading = {
      url: this.url,
      state,
      checks: verdict.state,
      mergeable,
      behind: facts.isBehind,
      overdue: this.overdueOf(facts, verdict, before),
      unresolved: discussion.threads.filter(({ isResolved }) => !isResolved).length,
      failed: namesOf(checks.filter(isRed)).slice(0, MAX_FAILED_NAMES),
      draft: pulse.isDraft,
      readAt: new Date().toISOString(),
      unread: isBarred && state === 'open' ? checksBarred(client.host, refusal) : null,
      ...(isLagging
        ? { head: before.head, pushed: before.pushed, names: before.names, earlierNames: before.earlierNames }
        : {
            head,
            pushed,
            names: namesOf(checks.filter((each) => each.actions?.job !== null)),
            earlierNames,
          }),
    };
    const nextLookInMs = nextLookIn({
      quietForMs: this.quietForMs(),
      isCatchingUp: mergeable === null,
      hasPendingChecks: !isBarred && isUnfinished(checks, verdict),
      verdictInMs: verdict.changesInMs,
    });
    const snapshot = { ...facts, ...discussion, readAt: new Date(client.now()).toISOString() };
    return { snapshot, reading, isNew, nextLookInMs };
  }

  /** What GitHub has owed for too long, so that no wait for it goes on for ever. */
  private overdueOf(
    pull: Pick<PullRequestSnapshot, 'state' | 'head' | 'base' | 'isLagging' | 'mergeable' | 'isBehind'>,
    { overdue }: Verdict,
    before: PullRequestReading,
  ): string | null {
    const { state, head, base, isLagging, mergeable, isBehind } = pull;
    const [commits, now] = [`${head.commit} ${base.commit}`, this.clock.now()];
    if (state !== 'open' || isLagging || mergeable !== null) this.unknown = undefined;
    else if (this.unknown?.commits !== commits || before.unread) this.unknown = { commits, since: now };
    if (this.unknown && now - this.unknown.since >= MAX_UNKNOWN_MS) return MERGEABILITY_UNKNOWN;
    // Merging the base in may bring the check. While GitHub works out whether that is due, nothing changes.
    const isSure = mergeable === null ? before.overdue !== null : mergeable && !isBehind;
    return overdue && isSure ? neverReported(overdue, base.branch) : null;
  }

  /** Whether the head that GitHub shows is older than the branch. */
  private async isLagging({ pulse, before, pushed, git }: Sighting): Promise<boolean> {
    const head = pulse.headRefOid;
    if ((pulse.headRef?.target?.oid ?? head) !== head) return true;
    if (pushed === null || pushed === head) return false;
    if (before.pushed === pushed && before.head?.commit === head) return false;
    if (this.lag?.pushed !== pushed) this.lag = { pushed, since: this.clock.now() };
    if (this.clock.now() - this.lag.since >= MAX_LAG_MS) return false;
    // A commit that this repository lacks, or that holds the push, is someone's later work.
    const lacking = git().run(['rev-list', '--count', `${head}..${pushed}`, '--']);
    return Number(await lacking.catch(() => 0)) > 0;
  }

  private async checksOf(sighting: Sighting, judge: (checks: Check[]) => Verdict): Promise<ChecksRead> {
    const { client, pulse, before, isThorough } = sighting;
    const [known, now] = [this.checks, this.clock.now()];
    const sign = JSON.stringify([pulse.headRefOid, pulse.commits]);
    if (known?.sign === sign && !isThorough) {
      if (known.refusal !== undefined && now - known.at < BARRED_MS) return known;
      const verdict = judge(known.list);
      // Green is never declared from memory.
      const isDue = isUnfinished(known.list, verdict)
        ? isRecheckDue(now - known.at, this.quietForMs())
        : verdict.state !== before.checks;
      if (!isDue && known.refusal === undefined) return known;
    }
    try {
      this.checks = { sign, at: now, list: await readChecks(client, this.address, pulse.headRefOid) };
    } catch (error) {
      // A rate limit has no status here.
      if (!(error instanceof GitHubFailure) || error.status !== 403) throw error;
      this.checks = { sign, at: now, list: [], refusal: error.message };
    }
    return this.checks;
  }

  private async discussionOf({ client, pulse }: Sighting): Promise<Discussion> {
    const { id, updatedAt, headRefOid, totalCommentsCount, comments, reviews, reviewThreads } = pulse;
    const sign = JSON.stringify([
      updatedAt,
      headRefOid,
      totalCommentsCount,
      comments,
      reviews,
      reviewThreads,
    ]);
    if (this.discussion?.sign !== sign) {
      const isEmpty = comments.totalCount + (reviews?.totalCount ?? 0) + reviewThreads.nodes.length === 0;
      const value = isEmpty ? { threads: [], reviews: [], comments: [] } : await readDiscussion(client, id);
      this.discussion = { sign, value };
    }
    return this.discussion.value;
  }

  private note(json: string): boolean {
    if (this.last?.json === json) return false;
    this.last = { json, at: this.clock.now() };
    return true;
  }

  private quietForMs(): number {
    return this.last ? this.clock.now() - this.last.at : 0;
  }
}

/** Since when GitHub has had reason to start checks on the head. Leaving the draft state is a new reason. */
function headSince({ client, pulse, before, pushed }: Sighting): string {
  const isReadied = before.draft && !pulse.isDraft;
  if (before.head?.commit === pulse.headRefOid && !isReadied) return before.head.since;
  // One that was opened before genie followed any has had its head at least since its last change.
  return before.head === null && pushed === null ? pulse.updatedAt : new Date(client.now()).toISOString();
}

function isUnfinished(checks: Check[], { state }: Verdict): boolean {
  return (
    state === 'pending' ||
    checks.some(({ result, actions }) => result === 'pending' || actions?.isOver === false)
  );
}

function namesOf(checks: Check[]): string[] {
  return [...new Set(checks.map(({ name }) => name))];
}
