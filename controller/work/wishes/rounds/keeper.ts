import { messageOf } from '../../../../protocol/errors';
import { oneLine } from '../../../../protocol/text';
import type { PullRequestSnapshot } from '../../../domain/pull-request';
import { hasEnded } from '../../../domain/run';
import type { Team } from '../../../entities/team';
import type { Log } from '../../../support/log';
import { KeyedQueue } from '../../../support/serial';
import { within } from '../../../support/times';
import { GitHubFailure } from '../../../system/github/failure';
import type { CleanDependencies } from '../clean';
import { Calls } from './calls';
import { tellUser } from './context';
import { cleanUpMerged } from './merged';
import { Memory } from './memory';
import { tend, type TendingDependencies } from './tending';

/** After so many failures in a row, a person is told. */
const MAX_FAILURES = 3;
const CLOSING_PATIENCE_MS = 3000;

export type KeeperDependencies = TendingDependencies & CleanDependencies & { log: Log };

interface Kept {
  /** The newest snapshot that has not been acted on. */
  waiting: PullRequestSnapshot | null;
  memory: Memory;
  failures: number;
  /** Whether its run was under way when it last changed. */
  wasRunning: boolean;
}

/** Acts on what the follower sees of each pull request, one snapshot of a team at a time. */
export class PullRequestKeeper {
  private readonly kept = new WeakMap<Team, Kept>();
  private readonly turns = new KeyedQueue();
  private readonly closing = new AbortController();

  constructor(private readonly deps: KeeperDependencies) {}

  start(): void {
    const { follower, bus, teams, engine } = this.deps;
    follower.onSnapshot((team, snapshot, isNew) => {
      const kept = this.keptOf(team);
      kept.waiting = snapshot;
      if (isNew) kept.memory.forget();
      return this.turns.run(team.id, () => this.takeTurn(team, kept));
    });
    bus.subscribe((event) => {
      const team = event.type === 'run' && event.status.pr ? teams.find(event.status.team) : undefined;
      const run = team && engine.runOf(team)?.run;
      if (!team || !run) return;
      const kept = this.keptOf(team);
      const isOver = kept.wasRunning && hasEnded(run);
      kept.wasRunning = !hasEnded(run);
      if (isOver && run.rounds) void this.lookAgain(team);
    }, this.closing.signal);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await within(CLOSING_PATIENCE_MS, this.turns.drained());
  }

  /** Resolves when a fresh look has been acted on. If GitHub can't be read, the status says so. */
  async lookAgain(team: Team): Promise<void> {
    await this.deps.follower.look(team).catch(() => undefined);
    await this.turns.run(team.id, () => undefined);
  }

  private keptOf(team: Team): Kept {
    const kept = this.kept.get(team) ?? {
      waiting: null,
      memory: new Memory(this.deps.clock),
      failures: 0,
      wasRunning: true,
    };
    this.kept.set(team, kept);
    return kept;
  }

  private async takeTurn(team: Team, kept: Kept): Promise<void> {
    const { teams, log } = this.deps;
    const { signal } = this.closing;
    const pull = kept.waiting;
    kept.waiting = null;
    if (!pull || signal.aborted || team.phase === 'disbanded') return;
    try {
      await (pull.state === 'open' ? this.tendOpen(team, pull, kept) : this.finish(team, pull));
      kept.failures = 0;
    } catch (error) {
      // A limit stops the follower too, which shows it. Anything else has failed right after a read that worked.
      const isLimited = error instanceof GitHubFailure && error.unread.kind === 'rate-limited';
      if (this.closing.signal.aborted || isLimited) return;
      log.error(`Could not act on ${pull.url}`, error);
      const cause = oneLine(messageOf(error), 500);
      // One that has ended gets no further look.
      if (pull.state !== 'open') await this.reportUnfinished(team, pull, cause);
      else if (++kept.failures >= MAX_FAILURES)
        await teams.update(team, { prNeed: `Genie could not act on it, and keeps trying. ${cause}` });
    }
  }

  private async reportUnfinished(team: Team, pull: PullRequestSnapshot, cause: string): Promise<void> {
    const { teams, mailbox } = this.deps;
    if (team.phase !== 'disbanded')
      return teams.update(team, { prNeed: `Genie could not clean up after it. ${cause}` });
    // A team that is disbanded, even by half, shows no need.
    const what = `The pull request ${pull.url} is ${pull.state}, but the team ${team.name} is only partly removed.`;
    const remedy = `Finish with 'genie team disband ${team.name}'.`;
    await tellUser({ mailbox, team }, ['partly removed'], `${what} ${remedy}\n${cause}`);
  }

  private tendOpen(team: Team, pull: PullRequestSnapshot, { memory }: Kept): Promise<void> {
    const { teams, mailbox, follower } = this.deps;
    const calls = new Calls(follower.clientOf(team), pull);
    return tend(this.deps, { teams, mailbox, team, pull, calls }, memory, this.closing.signal);
  }

  private async finish(team: Team, pull: PullRequestSnapshot): Promise<void> {
    const { teams, engine } = this.deps;
    const isMerged = pull.state === 'merged';
    const current = engine.runOf(team);
    if (team.prNeed !== null) await teams.update(team, { prNeed: null });
    if (current && !team.prNotes?.isKept)
      await engine.apply(current, [{ type: 'pull-request-ended', isMerged }]);
    if (isMerged) await cleanUpMerged(this.deps, team, pull);
  }
}
