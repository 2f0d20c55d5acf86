import { coalesce } from '../../../protocol/coalesce';
import { COUNCIL_SOURCE } from '../../../protocol/council';
import { pause } from '../../../protocol/dial';
import { GenieError, messageOf } from '../../../protocol/errors';
import { dropHeld, releaseHeld } from '../../../protocol/held-place';
import type { Hold } from '../../../protocol/methods/controller';
import type { GeniePaths } from '../../../protocol/paths';
import type { AgentRegistry } from '../../state/agents/registry';
import type { ApprovalQueue } from '../../state/approvals/queue';
import type { Mailbox } from '../../state/messages/mailbox';
import { databaseTargetOf, type DatabaseTarget } from '../../config/database-target';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { within } from '../../support/times';
import type { Teams } from '../../state/teams/teams';
import type { Arrival } from './arrival';
import { stampOf, watchFile } from '../../support/file-watch';
import { isSameTarget, writeHeld } from './held';
import { asRefusal, councilSits, refused, wouldOrphan } from './holds';
import { scout } from './scout';

/** How long to wait out a save. During one the settings file is empty or missing, which reads as the defaults. */
const SAVING_MS = 300;
/** How long a request waits to learn whether a new controller will serve it instead of this one. */
const PATIENCE_MS = 3000;

export interface PlaceWatchDependencies extends Arrival {
  paths: GeniePaths;
  log: Log;
  bus: EventBus;
  registry: AgentRegistry;
  teams: Teams;
  mailbox: Mailbox;
  queue: ApprovalQueue;
}

export interface PlaceListener {
  onHold(): void;
  /** The controller is to close, call `beforeSuccessor`, and start another. */
  onDue(): void;
}

/**
 * A change that the settings ask for, with what the new database answered: a refusal, or
 * whether this host's rows are there.
 */
type Change = { wanted: DatabaseTarget } & ({ refusal: GenieError } | { hasRows: boolean });

/**
 * Watches `database.url` and `host.name`. A change needs a new controller, and is held back
 * while it would lose work.
 */
export class PlaceWatch {
  hold: Hold | null = null;
  private change: Change | null = null;
  private examined: string | undefined;
  private listener: PlaceListener | undefined;
  private readonly over = new AbortController();

  constructor(private readonly deps: PlaceWatchDependencies) {}

  start(listener: PlaceListener): void {
    const { paths, target, bus, refusal } = this.deps;
    this.listener = listener;
    watchFile(paths.settings, () => void this.examine(), this.over.signal);
    bus.subscribe(() => {
      if (this.change) setImmediate(() => this.change && this.judge());
    }, this.over.signal);
    const wanted = this.wanted();
    if (wanted && refusal !== undefined && !isSameTarget(target, wanted)) {
      this.examined = stampOf(paths.settings);
      this.change = { wanted, refusal };
      this.judge();
    }
    void this.examine();
  }

  close(): void {
    this.over.abort();
  }

  /** Runs before each request, so that none is served from a database that the settings no longer name. */
  async catchUp(): Promise<void> {
    const { paths, target } = this.deps;
    if (stampOf(paths.settings) === this.examined) return;
    const examination = this.examine();
    if (this.hold ?? !isSameTarget(target, this.wanted() ?? target)) await within(PATIENCE_MS, examination);
  }

  /**
   * Lets the next controller apply the change. It is judged again after everything has closed,
   * since a request under way may have added work.
   */
  beforeSuccessor(): void {
    const { change, deps } = this;
    if (change && !this.holdOn(change)) releaseHeld(deps.paths);
  }

  private readonly examine = coalesce(async () => {
    const { paths, target } = this.deps;
    while (!this.over.signal.aborted && stampOf(paths.settings) !== this.examined) {
      const stamp = stampOf(paths.settings);
      const wanted = this.wanted();
      const isChanged = wanted && !isSameTarget(target, wanted);
      this.change = null;
      const change = isChanged ? await this.changeTo(wanted) : null;
      if (stamp !== stampOf(paths.settings)) continue;
      this.examined = stamp;
      this.change = change;
      // While the settings file is broken, nothing is applied and a held change stays held.
      if (wanted && !change) this.attempt(() => dropHeld(paths));
      if (wanted) this.judge();
    }
  });

  private judge(): void {
    if (this.over.signal.aborted) return;
    const hold = this.change && this.holdOn(this.change);
    if (this.change && !hold) {
      this.close();
      this.listener?.onDue();
    } else if (hold?.detail !== this.hold?.detail) {
      if (hold && !this.hold) this.deps.log.info(hold.detail);
      this.hold = hold;
      this.attempt(() => this.listener?.onHold());
    }
  }

  private holdOn(change: Change): Hold | null {
    const { target, registry, teams, mailbox, queue } = this.deps;
    const { wanted } = change;
    if ('refusal' in change) return refused(target, wanted, change.refusal);
    const agents = registry.all();
    if (change.hasRows)
      return agents.some(({ source }) => source === COUNCIL_SOURCE) ? councilSits(target, wanted) : null;
    const work = {
      agent: agents.length,
      team: teams.all().filter(({ phase }) => phase !== 'disbanded').length,
      'unread message': mailbox.openCount,
      'pending approval': queue.pending().length,
    };
    return Object.values(work).some(Boolean) ? wouldOrphan(target, wanted, work) : null;
  }

  private async changeTo(wanted: DatabaseTarget): Promise<Change> {
    const { paths, target, fleetConnection, store } = this.deps;
    try {
      // Recorded first, or after a crash the next controller would switch to the new database unchecked.
      writeHeld(paths, target);
      await pause(SAVING_MS);
      if (!wanted.url) return { wanted, hasRows: !target.url };
      const hosts = await scout(wanted.url);
      const self = hosts.find(({ instance }) => instance === fleetConnection?.hostName.instance);
      // A database in which this controller shows as offline is a copy of the one in use. Its rows
      // count only once the original can't be reached.
      const isOriginalGone = (): Promise<boolean> =>
        store.db.query('SELECT 1').then(
          () => false,
          () => true,
        );
      const hasRows = wanted.url === target.url || (!!self && (self.isOnline || (await isOriginalGone())));
      if (!hasRows || !hosts.some((host) => host !== self && host.name === wanted.host))
        return { wanted, hasRows };
      const taken = `The name "${wanted.host}" is another host's. If that one is gone for good, 'genie hosts --forget ${wanted.host}' frees it.`;
      return { wanted, refusal: new GenieError('host_taken', taken) };
    } catch (error) {
      return { wanted, refusal: asRefusal(error) };
    }
  }

  private attempt(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.deps.log.error('Could not note which database is in use', messageOf(error));
    }
  }

  private wanted(): DatabaseTarget | undefined {
    try {
      return databaseTargetOf(this.deps.paths);
    } catch {
      return undefined;
    }
  }
}
