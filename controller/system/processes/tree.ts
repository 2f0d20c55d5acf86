import { setTimeout as sleep } from 'node:timers/promises';
import { GenieError } from '../../../protocol/errors';
import { withDescendants, type ProcessEntry } from './entry';
import { listProcesses, sendSignal } from './table';

export interface TreeTarget {
  /** The root. It counts only if it carries the marker, or hides its environment. */
  pid: number | null;
  /** An exact entry of the environment, such as `GENIE_SESSION=<uuid>`. */
  marker: string;
  /** A second entry that a process must carry for the marker to count. */
  scope?: string;
}

/** How long the root may take to end its own children. */
const HEAD_START_MS = 1000;
const FIRST_POLL_MS = 5;
const LAST_POLL_MS = 100;
const MAX_FREEZE_ROUNDS = 10;
const MAX_KILL_ROUNDS = 100;

/** Ends the root, its descendants and this user's processes that carry the marker, and waits until all are gone. */
export async function endProcessTree(target: TreeTarget, options: { graceMs: number }): Promise<void> {
  if (!/^[^=]+=./.test(target.marker)) {
    throw new GenieError('internal', `"${target.marker}" is no NAME=value, so it marks no process.`);
  }
  const tree = new Tree(target);
  let living = await tree.scan();
  const began = performance.now();
  const asked = new Set<number>();
  for (let pollMs = FIRST_POLL_MS; living.length > 0; pollMs = Math.min(pollMs * 2, LAST_POLL_MS)) {
    const elapsed = performance.now() - began;
    if (elapsed >= options.graceMs) return kill(tree, living);
    const root = living.find((pid) => pid === target.pid);
    const isRootsTurn = root !== undefined && elapsed < Math.min(HEAD_START_MS, options.graceMs / 2);
    for (const pid of isRootsTurn ? [root] : living) {
      // A paused process can't act on SIGTERM until it continues.
      if (!asked.has(pid)) tree.signal(pid, 'SIGTERM', 'SIGCONT');
      asked.add(pid);
    }
    await sleep(Math.min(pollMs, options.graceMs - elapsed));
    living = await tree.scan();
  }
}

async function kill(tree: Tree, found: number[]): Promise<void> {
  let living = found;
  // Pause them first: a child forked between a scan and its parent's death could not be traced.
  const frozen = new Set<number>();
  for (let round = 0; round < MAX_FREEZE_ROUNDS && living.some((pid) => !frozen.has(pid)); round += 1) {
    for (const pid of living) {
      tree.signal(pid, 'SIGSTOP');
      frozen.add(pid);
    }
    living = await tree.scan();
  }
  for (let round = 1; living.length > 0; round += 1) {
    if (round > MAX_KILL_ROUNDS) {
      throw new GenieError(
        'timeout',
        `Process ${living.join(', ')} outlived SIGKILL. It may be waiting for a disk or a network drive; try again later.`,
      );
    }
    for (const pid of living) tree.signal(pid, 'SIGKILL');
    await sleep(Math.min(round * FIRST_POLL_MS, LAST_POLL_MS));
    living = await tree.scan();
  }
}

/** Remembers its members, so that one stays a member after its parent has died. */
class Tree {
  private members: Map<number, string> | null = null;
  /** Another user's, such as what sudo started: waiting for them would be in vain. */
  private readonly outOfReach = new Set<number>();

  constructor(private readonly target: TreeTarget) {}

  /** The pids of the members that still run. */
  async scan(): Promise<number[]> {
    const others = (await listProcesses()).filter(({ pid }) => pid !== process.pid && pid > 1);
    const found = withDescendants(
      others.filter((entry) => this.isMember(entry)),
      others,
    );
    this.members = new Map(found.map(({ pid, started }) => [pid, started]));
    return [...this.members.keys()].filter((pid) => !this.outOfReach.has(pid));
  }

  signal(pid: number, ...signals: NodeJS.Signals[]): void {
    if (!sendSignal(pid, ...signals)) this.outOfReach.add(pid);
  }

  private isMember(entry: ProcessEntry): boolean {
    if (this.members?.get(entry.pid) === entry.started) return true;
    if (entry.uid !== process.geteuid?.()) return false;
    if (this.target.scope !== undefined && !entry.carries(this.target.scope)) return false;
    return entry.carries(this.target.marker) ?? (this.members === null && entry.pid === this.target.pid);
  }
}
