import { GenieError } from '../../../protocol/errors';
import { addressOf, type PullRequestSnapshot } from '../../domain/pull-request';
import type { Team } from '../../entities/team';
import type { Teams } from '../../state/teams/teams';
import type { Cancel } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import { KeyedQueue } from '../../support/serial';
import { within } from '../../support/times';
import type { GitHubClient } from '../../system/github/client';
import { failureOf, GitHubFailure } from '../../system/github/failure';
import { readPulses } from '../../system/github/pulse';
import { Clients } from './clients';
import { Followed, type FollowedDependencies, type SnapshotListener } from './followed';
import { afterAsking } from './pace';

/** How long a command waits for a fresh look before it shows the last one. */
const ASK_PATIENCE_MS = 3000;
const ACTING_PATIENCE_MS = 30_000;

export type FollowerDependencies = FollowedDependencies & {
  teams: Pick<Teams, 'all' | 'environments'>;
  bus: EventBus;
};

type Outcomes = Map<Followed, PullRequestSnapshot | GitHubFailure>;

/** Reads the pull requests of this host's teams until they are merged or closed, an account's all at once. */
export class Follower {
  /** By the team's id. */
  private readonly pulls = new Map<string, Followed>();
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

  get isFollowing(): boolean {
    return [...this.pulls.values()].some(({ wasOn, reading }) => wasOn && reading.state === 'open');
  }

  /**
   * Hears of every look that succeeds, unless following is off. After a start, each team is looked at once,
   * even if its pull request has ended. No look waits for a listener, so its calls may overlap.
   */
  onSnapshot(listener: SnapshotListener): void {
    this.listeners.push(listener);
  }

  /** For other calls about the team's pull request. Throws if it has none, or there is no gh. */
  clientOf(team: Team): GitHubClient {
    return this.clients.of(team, this.get(team).address.host).client;
  }

  /** Reads it now, even if following is off. Rejects with a `GitHubFailure` if it can't. */
  async look(team: Team): Promise<PullRequestSnapshot> {
    const pull = this.get(team);
    const outcome = (await this.lookAt([pull], { isThorough: true })).get(pull);
    if (outcome instanceof GitHubFailure) throw outcome;
    if (!outcome) throw new GenieError('controller_lost', 'The controller is stopping.');
    return outcome;
  }

  /** Brings these teams up to date for a person who asks, if that is quick. */
  async refresh(teams: Team[]): Promise<void> {
    const pulls = this.sync().filter(
      ({ team, reading }) => teams.includes(team) && reading.state !== 'merged',
    );
    const wanted = pulls.filter((pull) => pull.isWanted());
    await Promise.all(pulls.filter((pull) => !wanted.includes(pull)).map((pull) => pull.leave()));
    if (wanted.length === 0) return;
    // A look that waits its turn will be fresh enough, so that none pile up behind a slow one.
    const isCovered = wanted.every(({ looks }) => looks > 1);
    const paidUntil = isCovered ? null : afterAsking(this.paidUntil, this.deps.clock.now());
    this.paidUntil = paidUntil ?? this.paidUntil;
    const look = paidUntil === null ? this.looks.drained() : this.lookAt(wanted);
    // Until a reading has been acted on, the need is that of the reading before.
    const needs = (): Promise<unknown> =>
      Promise.all(wanted.filter(({ team }) => team.prNeed !== null).map(({ acting }) => acting));
    await within(ASK_PATIENCE_MS, look.then(needs));
  }

  /** Keeps reading the team's pull request during `wait`, even if following is off. */
  async attending<T>(team: Team, looksFirst: boolean, wait: () => Promise<T>): Promise<T> {
    const pull = this.find(team);
    if (!pull) return wait();
    pull.waiters++;
    try {
      if (looksFirst || pull.isStale) await this.lookAt([pull]);
      return await wait();
    } finally {
      pull.waiters--;
    }
  }

  /** Waits until the last reading has been acted on, which may start a round or settle why a person is needed. */
  async settled(team: Team): Promise<void> {
    await within(ACTING_PATIENCE_MS, this.pulls.get(team.id)?.acting ?? Promise.resolve());
  }

  healthOf(team: Team): Followed['health'] {
    return this.pulls.get(team.id)?.health ?? { isFollowed: true, isStuck: false };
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

  /** Matches `pulls` to the teams. */
  private sync(): Followed[] {
    const living = this.deps.teams.all();
    for (const [id, { team, url }] of this.pulls)
      if (!living.includes(team) || team.pr !== url) this.pulls.delete(id);
    for (const team of living) {
      if (team.pr === null || this.pulls.has(team.id)) continue;
      const address = addressOf(team.pr);
      if (address) this.pulls.set(team.id, new Followed(this.deps, this.listeners, team, team.pr, address));
    }
    return [...this.pulls.values()];
  }

  private find({ id }: Team): Followed | undefined {
    return this.sync().find(({ team }) => team.id === id);
  }

  private get(team: Team): Followed {
    const pull = this.find(team);
    if (pull) return pull;
    throw new GenieError(
      'not_found',
      `The team "${team.name}" has no pull request. Open it with 'genie team pr ${team.name}'.`,
    );
  }

  private arm(): void {
    const { clock } = this.deps;
    this.cancelTimer?.();
    if (!this.hasStarted || this.closing.signal.aborted) return;
    const dueAt = Math.min(...this.sync().map((pull) => pull.dueAt));
    if (dueAt < Infinity) this.cancelTimer = clock.after(Math.max(0, dueAt - clock.now()), () => this.tick());
  }

  private tick(): void {
    const waiting = this.sync().filter(({ dueAt }) => dueAt < Infinity);
    const wanted = waiting.filter((pull) => pull.isWanted());
    for (const pull of waiting.filter((each) => !wanted.includes(each))) void pull.leave();
    // Those that are not due go along, which costs nothing more and keeps all of them in step.
    void this.lookAt(wanted, { dueBy: this.deps.clock.now() });
    this.arm();
  }

  /** Leaves out an account with nothing due by `dueBy`. Never rejects. */
  private async lookAt(pulls: Followed[], { isThorough = false, dueBy = Infinity } = {}): Promise<Outcomes> {
    const outcomes: Outcomes = new Map();
    const accounts = new Map<string, { client: GitHubClient; members: Followed[] }>();
    const tasks: Promise<unknown>[] = [];
    for (const pull of pulls) {
      try {
        const { key, client } = this.clients.of(pull.team, pull.address.host);
        accounts.set(key, { client, members: [...(accounts.get(key)?.members ?? []), pull] });
      } catch (error) {
        const failure = failureOf(error);
        pull.begin();
        outcomes.set(pull, failure);
        tasks.push(pull.fail(failure));
      }
    }
    for (const [key, { client, members }] of accounts) {
      if (members.every(({ dueAt }) => dueAt > dueBy)) continue;
      for (const pull of members) pull.looks++;
      const look = this.looks.run(key, () => this.readAll(client, members, isThorough, outcomes));
      tasks.push(look.finally(() => members.forEach((pull) => pull.looks--)));
    }
    await Promise.all(tasks);
    this.arm();
    return outcomes;
  }

  private async readAll(
    client: GitHubClient,
    pulls: Followed[],
    isThorough: boolean,
    outcomes: Outcomes,
  ): Promise<void> {
    for (const pull of pulls) pull.begin();
    const addresses = pulls.map(({ address }) => address);
    let outage: GitHubFailure | undefined;
    const pulses = await readPulses(client, addresses).catch(
      (error: unknown) => void (outage = failureOf(error)),
    );
    for (const [at, pull] of pulls.entries()) {
      const pulse = outage ?? pulses?.[at];
      if (!pulse) continue;
      const outcome =
        pulse instanceof GitHubFailure
          ? pulse
          : await pull.read({ client, pulse, isThorough }).catch(failureOf);
      if (this.closing.signal.aborted) return;
      outcomes.set(pull, outcome);
      if (!(outcome instanceof GitHubFailure)) continue;
      // Only a plain error may be this pull request's alone.
      if (outcome.unread.kind !== 'error') outage = outcome;
      await pull.fail(outcome);
    }
  }
}
