import { isDeepStrictEqual } from 'node:util';
import type { Unread } from '../../../protocol/pull-requests';
import type { SettingsReader } from '../../config/settings/reader';
import type { PullRequestAddress, PullRequestReading, PullRequestSnapshot } from '../../domain/pull-request';
import type { Team } from '../../entities/team';
import { readingOf } from '../../state/teams/pull-request-view';
import type { Teams } from '../../state/teams/teams';
import type { AwakeClock } from '../../support/clock';
import type { Log } from '../../support/log';
import type { GitHubFailure } from '../../system/github/failure';
import type { Circumstances } from './green';
import { QUIET_MS, retryIn, STUCK_AFTER } from './pace';
import { Reader, type Sighting } from './reader';

/** A reading that changes only its time is stored this seldom. */
const STORE_EVERY_MS = 15 * 60_000;
const OFF: Unread = {
  kind: 'off',
  message: 'Genie does not follow it, because pullRequests.follow is false.',
};

export interface FollowedDependencies {
  teams: Pick<Teams, 'update' | 'gitOf'>;
  settings: Pick<SettingsReader, 'ifReadable'>;
  clock: AwakeClock;
  log: Log;
}

/** `isNew` is false if nothing has changed since this controller's last snapshot of it. */
export type SnapshotListener = (
  team: Team,
  snapshot: PullRequestSnapshot,
  isNew: boolean,
) => void | Promise<void>;

/** One team's pull request: when it is due, and what becomes of each look at it. */
export class Followed {
  /** Looks that are under way, or wait their turn. */
  looks = 0;
  /** Commands that wait for its checks. */
  waiters = 0;
  /** Resolves when the listeners are done with every snapshot so far. */
  acting: Promise<void> = Promise.resolve();
  /** What `pullRequests.follow` was when it was last read. */
  wasOn: boolean;
  private readonly reader: Reader;
  /** Infinity once it has been seen merged or closed. */
  private nextLookAt = 0;
  /** The push that the last look began with. */
  private pushed: string | null;
  /** Failures in a row, and those of them that were not an outage. */
  private failures = 0;
  private refusals = 0;
  private storedAt = -Infinity;

  constructor(
    private readonly deps: FollowedDependencies,
    private readonly listeners: SnapshotListener[],
    readonly team: Team,
    readonly url: string,
    readonly address: PullRequestAddress,
  ) {
    this.reader = new Reader(url, address, deps.clock);
    this.pushed = team.prPushed;
    this.wasOn = this.reading.unread?.kind !== 'off';
  }

  get reading(): PullRequestReading {
    return readingOf(this.team, this.url);
  }

  get dueAt(): number {
    if (this.looks > 0) return Infinity;
    return this.pushed === this.team.prPushed ? this.nextLookAt : 0;
  }

  /** Whether its reading is an earlier controller's, or was left to age. */
  get isStale(): boolean {
    return this.storedAt === -Infinity || this.reading.unread?.kind === 'off';
  }

  get health(): Pick<Circumstances, 'isFollowed' | 'isStuck'> {
    return { isFollowed: this.wasOn, isStuck: this.refusals >= STUCK_AFTER };
  }

  isWanted(): boolean {
    return this.isOn() || this.waiters > 0;
  }

  /** Called before GitHub is asked, since its answer says nothing of a later push. */
  begin(): void {
    this.pushed = this.team.prPushed;
  }

  async read(sighting: Pick<Sighting, 'client' | 'pulse' | 'isThorough'>): Promise<PullRequestSnapshot> {
    const { teams, clock } = this.deps;
    const { team, pushed } = this;
    const { snapshot, reading, isNew, nextLookInMs } = await this.reader.read({
      ...sighting,
      before: this.reading,
      pushed,
      git: () => teams.gitOf(team),
    });
    this.failures = 0;
    // Checks that are barred stay so until a person acts.
    this.refusals = reading.unread ? STUCK_AFTER : 0;
    this.nextLookAt = snapshot.state === 'open' ? clock.now() + nextLookInMs : Infinity;
    const stored = this.store(reading);
    // What was read before a push is not acted on. That push has made another look due.
    const told = stored.then(() => (team.prPushed === pushed ? this.tell(snapshot, isNew) : undefined));
    this.acting = this.acting.then(() => told);
    await stored;
    return snapshot;
  }

  async fail({ unread, status }: GitHubFailure): Promise<void> {
    const { clock, log } = this.deps;
    if (unread.kind === 'error' && (status ?? 0) < 500) this.refusals++;
    const limitedForMs = unread.until === undefined ? 0 : Date.parse(unread.until) - Date.now();
    // A limit may end while the machine sleeps, so it is checked for now and then. That takes no request.
    this.nextLookAt =
      clock.now() + (limitedForMs > 0 ? Math.min(limitedForMs, QUIET_MS) : retryIn(++this.failures));
    if (this.reading.unread?.kind !== unread.kind) log.info(`Can't read ${this.url}: ${unread.message}`);
    await this.store({ ...this.reading, unread });
  }

  /** In place of a look, while following is off. */
  async leave(): Promise<void> {
    this.begin();
    this.nextLookAt = this.reading.state === 'open' ? this.deps.clock.now() + QUIET_MS : Infinity;
    await this.store({ ...this.reading, unread: OFF });
  }

  /** While a settings file is broken, what it said last holds. */
  private isOn(): boolean {
    this.wasOn = this.deps.settings.ifReadable(this.team.workspace)?.pullRequests.follow ?? this.wasOn;
    return this.wasOn;
  }

  private async tell(snapshot: PullRequestSnapshot, isNew: boolean): Promise<void> {
    const { team } = this;
    if (!this.isOn() || team.phase === 'disbanded') return;
    await Promise.all(this.listeners.map(async (listener) => listener(team, snapshot, isNew))).catch(
      (error: unknown) => this.deps.log.error(`Could not act on ${this.url}`, error),
    );
  }

  private async store(prReading: PullRequestReading): Promise<void> {
    const { teams, clock, log } = this.deps;
    const { team } = this;
    const isSame = isDeepStrictEqual({ ...team.prReading, readAt: null }, { ...prReading, readAt: null });
    const isRecent =
      team.prReading?.readAt === prReading.readAt || clock.now() - this.storedAt < STORE_EVERY_MS;
    if (isSame && isRecent) {
      team.prReading = prReading;
      return;
    }
    this.storedAt = clock.now();
    // What an open pull request needed ends with it.
    const hasEnded = this.reading.state === 'open' && prReading.state !== 'open';
    await teams
      .update(team, { prReading, ...(hasEnded && { prNeed: null }) })
      .catch((error: unknown) => log.error(`Could not store the state of ${this.url}`, error));
  }
}
