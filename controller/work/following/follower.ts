import { isDeepStrictEqual } from 'node:util';
import { GenieError } from '../../../protocol/errors';
import type { Unread } from '../../../protocol/pull-requests';
import type { SettingsReader } from '../../config/settings/reader';
import { addressOf, type PullRequestReading, type PullRequestSnapshot } from '../../domain/pull-request';
import type { Team } from '../../entities/team';
import { readingOf } from '../../state/teams/pull-request-view';
import type { Teams } from '../../state/teams/teams';
import type { AwakeClock, Cancel } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import { within } from '../../support/times';
import type { GitHubClient } from '../../system/github/client';
import { failureOf, GitHubFailure } from '../../system/github/failure';
import { readPulses } from '../../system/github/pulse';
import { Clients } from './clients';
import type { Circumstances } from './green';
import { afterAsking, QUIET_MS, retryIn, STUCK_AFTER } from './pace';
import { Tracked, type Sighting } from './tracked';

/** How long a command waits for a fresh look before it shows the last one. */
const ASK_PATIENCE_MS = 3000;
/** A reading that changes only its time is stored this seldom. */
const STORE_EVERY_MS = 15 * 60_000;
const OFF: Unread = {
  kind: 'off',
  message: 'Genie does not follow it, because pullRequests.follow is false.',
};

export interface FollowerDependencies {
  teams: Pick<Teams, 'all' | 'update' | 'gitOf' | 'environments'>;
  settings: Pick<SettingsReader, 'ifReadable'>;
  bus: EventBus;
  clock: AwakeClock;
  log: Log;
}

/** `isNew` is false if nothing has changed since this controller's last snapshot of it. */
export type SnapshotListener = (
  team: Team,
  snapshot: PullRequestSnapshot,
  isNew: boolean,
) => void | Promise<void>;

interface Entry {
  team: Team;
  tracked: Tracked;
  /** Infinity once it has been seen merged or closed. */
  dueAt: number;
  /** The push that the last look began with. */
  pushed: string | null;
  looks: number;
  /** Commands that wait for its checks. */
  waiters: number;
  /** Failures in a row, and those of them that were not an outage. */
  failures: number;
  refusals: number;
  storedAt: number;
  isOn: boolean;
}

type Outcome = PullRequestSnapshot | GitHubFailure;

/** Reads the pull requests of this host's teams until they are merged or closed, and stores how each stands. */
export class Follower {
  private readonly entries = new Map<string, Entry>();
  private readonly listeners: SnapshotListener[] = [];
  /** By account. GitHub asks that an account's requests come one at a time. */
  private readonly looks = new KeyedQueue();
  private readonly closing = new AbortController();
  private readonly clients: Clients;
  private cancelTimer: Cancel | undefined;
  private hasStarted = false;
  private paidUntil = 0;

  constructor(private readonly deps: FollowerDependencies) {
    this.clients = new Clients(deps.teams, this.closing.signal);
  }

  /**
   * Hears of every look that succeeds, unless following is off. After a start, each team is looked at once,
   * even if its pull request has ended. A listener is not waited for, so its calls may overlap.
   */
  onSnapshot(listener: SnapshotListener): void {
    this.listeners.push(listener);
  }

  /** For other calls about the team's pull request. Throws if it has none, or there is no gh. */
  clientOf(team: Team): GitHubClient {
    return this.clients.of(team, this.entryOf(team).tracked.address.host).client;
  }

  /** Reads it now, even if following is off. Rejects with a `GitHubFailure` if it can't. */
  async look(team: Team): Promise<PullRequestSnapshot> {
    const entry = this.entryOf(team);
    const outcome = (await this.lookAt([entry], true)).get(entry);
    if (outcome instanceof GitHubFailure) throw outcome;
    if (!outcome) throw new GenieError('controller_lost', 'The controller is stopping.');
    return outcome;
  }

  /** Brings these teams up to date for a person who asks, if that is quick. */
  async refresh(teams: Team[]): Promise<void> {
    const entries = this.sync().filter(
      (entry) => teams.includes(entry.team) && this.stateOf(entry) !== 'merged',
    );
    const wanted = entries.filter((entry) => this.isWanted(entry));
    await Promise.all(entries.filter((entry) => !wanted.includes(entry)).map((entry) => this.leave(entry)));
    if (wanted.length === 0) return;
    // A look that waits its turn will be fresh enough, so that none pile up behind a slow one.
    const isCovered = wanted.every(({ looks }) => looks > 1);
    const paidUntil = isCovered ? null : afterAsking(this.paidUntil, this.deps.clock.now());
    this.paidUntil = paidUntil ?? this.paidUntil;
    await within(ASK_PATIENCE_MS, paidUntil === null ? this.looks.drained() : this.lookAt(wanted, false));
  }

  /** Keeps reading the team's pull request during `wait`, even if following is off. */
  async attending<T>(team: Team, looksFirst: boolean, wait: () => Promise<T>): Promise<T> {
    const entry = this.find(team);
    if (!entry) return wait();
    entry.waiters++;
    try {
      const isStale = entry.storedAt === -Infinity || this.readingOf(entry).unread?.kind === 'off';
      if (looksFirst || isStale) await this.lookAt([entry], false);
      return await wait();
    } finally {
      entry.waiters--;
    }
  }

  healthOf(team: Team): Pick<Circumstances, 'isFollowed' | 'isStuck'> {
    const entry = this.entries.get(team.id);
    return { isFollowed: entry?.isOn ?? true, isStuck: (entry?.refusals ?? 0) >= STUCK_AFTER };
  }

  get isFollowing(): boolean {
    return [...this.entries.values()].some((entry) => entry.isOn && this.stateOf(entry) === 'open');
  }

  start(): void {
    this.hasStarted = true;
    this.deps.bus.subscribe((event) => {
      if (event.type === 'team' && event.team.pr !== null) this.arm();
    }, this.closing.signal);
    this.arm();
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.cancelTimer?.();
    await this.looks.drained();
  }

  /** Matches the entries to the teams. */
  private sync(): Entry[] {
    const { teams, clock } = this.deps;
    const living = teams.all();
    for (const [id, { team, tracked }] of this.entries)
      if (!living.includes(team) || team.pr !== tracked.url) this.entries.delete(id);
    for (const team of living) {
      const address = team.pr === null || this.entries.has(team.id) ? null : addressOf(team.pr);
      if (!address || team.pr === null) continue;
      const tracked = new Tracked(team.pr, address, clock);
      const counts = { dueAt: 0, looks: 0, waiters: 0, failures: 0, refusals: 0, storedAt: -Infinity };
      this.entries.set(team.id, { team, tracked, pushed: team.prPushed, isOn: true, ...counts });
    }
    return [...this.entries.values()];
  }

  private find(team: Team): Entry | undefined {
    return this.sync().find((entry) => entry.team.id === team.id);
  }

  private entryOf(team: Team): Entry {
    const entry = this.find(team);
    if (entry) return entry;
    throw new GenieError(
      'not_found',
      `The team "${team.name}" has no pull request. Open it with 'genie team pr ${team.name}'.`,
    );
  }

  private readingOf({ team, tracked }: Entry): PullRequestReading {
    return readingOf(team, tracked.url);
  }

  private stateOf(entry: Entry): PullRequestReading['state'] {
    return this.readingOf(entry).state;
  }

  /** While a settings file is broken, what it said last holds. */
  private isWanted(entry: Entry): boolean {
    const settings = this.deps.settings.ifReadable(entry.team.workspace);
    entry.isOn =
      settings?.pullRequests.follow ?? (this.readingOf(entry).unread?.kind !== 'off' && entry.isOn);
    return entry.isOn || entry.waiters > 0;
  }

  private arm(): void {
    const { clock } = this.deps;
    this.cancelTimer?.();
    if (!this.hasStarted || this.closing.signal.aborted) return;
    const dueAt = Math.min(...this.sync().map(dueAtOf));
    if (dueAt < Infinity) this.cancelTimer = clock.after(Math.max(0, dueAt - clock.now()), () => this.tick());
  }

  private tick(): void {
    const now = this.deps.clock.now();
    const waiting = this.sync().filter((entry) => dueAtOf(entry) < Infinity);
    const wanted = waiting.filter((entry) => this.isWanted(entry));
    for (const entry of waiting.filter((each) => !wanted.includes(each))) void this.leave(entry);
    // The others go along, which costs nothing more and keeps all of them in step.
    if (wanted.some((entry) => dueAtOf(entry) <= now)) void this.lookAt(wanted, false, now);
    this.arm();
  }

  private async leave(entry: Entry): Promise<void> {
    entry.dueAt = this.stateOf(entry) === 'open' ? this.deps.clock.now() + QUIET_MS : Infinity;
    entry.pushed = entry.team.prPushed;
    await this.store(entry, { ...this.readingOf(entry), unread: OFF });
  }

  /** Leaves out an account with nothing due by `dueBy`. Never rejects. */
  private async lookAt(entries: Entry[], isThorough: boolean, dueBy?: number): Promise<Map<Entry, Outcome>> {
    const outcomes = new Map<Entry, Outcome>();
    const groups = new Map<string, { client: GitHubClient; members: Entry[] }>();
    const tasks: Promise<unknown>[] = [];
    for (const entry of entries) {
      try {
        const { key, client } = this.clients.of(entry.team, entry.tracked.address.host);
        groups.set(key, { client, members: [...(groups.get(key)?.members ?? []), entry] });
      } catch (error) {
        entry.pushed = entry.team.prPushed;
        outcomes.set(entry, failureOf(error));
        tasks.push(this.fail(entry, failureOf(error)));
      }
    }
    for (const [key, { client, members }] of groups) {
      if (dueBy !== undefined && members.every((entry) => dueAtOf(entry) > dueBy)) continue;
      for (const entry of members) entry.looks++;
      const look = this.looks.run(key, () => this.readAll(client, members, isThorough, outcomes));
      tasks.push(look.finally(() => members.forEach((entry) => entry.looks--)));
    }
    await Promise.all(tasks);
    this.arm();
    return outcomes;
  }

  private async readAll(
    client: GitHubClient,
    entries: Entry[],
    isThorough: boolean,
    outcomes: Map<Entry, Outcome>,
  ): Promise<void> {
    for (const entry of entries) entry.pushed = entry.team.prPushed;
    const addresses = entries.map(({ tracked }) => tracked.address);
    let outage: GitHubFailure | undefined;
    const pulses = await readPulses(client, addresses).catch(
      (error: unknown) => void (outage = failureOf(error)),
    );
    for (const [at, entry] of entries.entries()) {
      const pulse = outage ?? pulses?.[at];
      if (!pulse) continue;
      const outcome =
        pulse instanceof GitHubFailure
          ? pulse
          : await this.read(entry, { client, pulse, isThorough }).catch(failureOf);
      if (this.closing.signal.aborted) return;
      outcomes.set(entry, outcome);
      if (!(outcome instanceof GitHubFailure)) continue;
      // Only a plain error may be this pull request's alone.
      if (outcome.unread.kind !== 'error') outage = outcome;
      await this.fail(entry, outcome);
    }
  }

  private async read(
    entry: Entry,
    sighting: Pick<Sighting, 'client' | 'pulse' | 'isThorough'>,
  ): Promise<PullRequestSnapshot> {
    const { teams, clock, log } = this.deps;
    const { team, tracked, pushed } = entry;
    const { snapshot, reading, isNew, nextLookInMs } = await tracked.read({
      ...sighting,
      before: this.readingOf(entry),
      pushed,
      git: () => teams.gitOf(team),
    });
    entry.failures = entry.refusals = 0;
    entry.dueAt = snapshot.state === 'open' ? clock.now() + nextLookInMs : Infinity;
    await this.store(entry, reading);
    this.isWanted(entry);
    // What was read before a push is not acted on. That push has made another look due.
    if (!entry.isOn || team.prPushed !== pushed || team.phase === 'disbanded') return snapshot;
    for (const listener of this.listeners) {
      (async () => listener(team, snapshot, isNew))().catch((error: unknown) =>
        log.error(`Could not act on the pull request of the team ${team.name}`, error),
      );
    }
    return snapshot;
  }

  private async fail(entry: Entry, failure: GitHubFailure): Promise<void> {
    const { clock, log } = this.deps;
    const { unread } = failure;
    if (unread.kind === 'error' && (failure.status ?? 0) < 500) entry.refusals++;
    const reading = this.readingOf(entry);
    const limitedForMs = unread.until === undefined ? 0 : Date.parse(unread.until) - Date.now();
    // A limit may end while the machine sleeps, so it is checked for now and then. That takes no request.
    entry.dueAt =
      clock.now() + (limitedForMs > 0 ? Math.min(limitedForMs, QUIET_MS) : retryIn(++entry.failures));
    if (reading.unread?.kind !== unread.kind) log.info(`Can't read ${reading.url}: ${unread.message}`);
    await this.store(entry, { ...reading, unread });
  }

  private async store(entry: Entry, prReading: PullRequestReading): Promise<void> {
    const { teams, clock, log } = this.deps;
    const { team } = entry;
    const isSame = isDeepStrictEqual({ ...team.prReading, readAt: null }, { ...prReading, readAt: null });
    const isRecent =
      team.prReading?.readAt === prReading.readAt || clock.now() - entry.storedAt < STORE_EVERY_MS;
    if (isSame && isRecent) {
      team.prReading = prReading;
      return;
    }
    entry.storedAt = clock.now();
    await teams
      .update(team, { prReading })
      .catch((error: unknown) => log.error(`Could not store the state of ${prReading.url}`, error));
  }
}

function dueAtOf({ looks, pushed, team, dueAt }: Entry): number {
  if (looks > 0) return Infinity;
  return pushed === team.prPushed ? dueAt : 0;
}
