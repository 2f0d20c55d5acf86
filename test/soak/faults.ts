import { setTimeout as sleep } from 'node:timers/promises';
import { readControllerInfo } from '../../protocol/controller-info';
import { isAlive } from '../rig';
import { processesWithHome } from '../rig/processes';
import type { Disk } from './disk';
import type { Stage } from './stage';

export const KILLS = ['controller', 'agent', 'tmux', 'everything'] as const;
export type Fault = (typeof KILLS)[number] | 'pause' | 'full disk';

/** Does the harm. It signals only processes that run in the sandbox's home. */
export class Faults {
  private readonly random;
  /** A process takes a while to die, and must not count as a victim of the next fault. */
  private readonly killed = new Set<number>();

  constructor(
    private readonly stage: Stage,
    private readonly disk: Disk,
    /** How long a pause or a full disk lasts at most. */
    private readonly longestMs: number,
    /** The user's own processes. */
    private readonly spared: number[],
  ) {
    this.random = stage.random.fork('faults');
  }

  async inflict(fault: Fault): Promise<void> {
    const { record } = this.stage;
    if (fault === 'agent') await this.killAgent();
    else if (fault === 'tmux') await this.killTmux();
    else if (fault === 'everything') this.killEverything();
    else await this.sparingAgents(fault);
    record.count(fault === 'pause' || fault === 'full disk' ? `${fault}s` : `kills of ${fault}`);
  }

  private async killAgent(): Promise<void> {
    const { person } = this.stage;
    await person.until('an agent to kill', async () => {
      const running = (await person.agents()).filter(({ pid }) => pid);
      const { name, team, pid } = this.random.pick(running);
      return this.signal(pid!, 'SIGKILL', `${team ? `${team}/` : ''}${name}`);
    });
  }

  private async killTmux(): Promise<void> {
    const { person, box } = this.stage;
    const serverPid = async () => Number(await box.tmux(['display-message', '-p', '#{pid}']));
    await person.until('tmux to kill', async () => this.signal(await serverPid(), 'SIGKILL', 'tmux'));
    await person.until('every agent to notice', async () => {
      const panes = await box.tmux(['list-panes', '-a', '-F', '#{pane_pid}']);
      const pids = (await person.agents()).flatMap(({ pid }) => pid ?? []);
      return pids.every((pid) => panes.split('\n').includes(String(pid)));
    });
  }

  /** As a power cut does, except that what was written stays written. */
  private killEverything(): void {
    const victims = processesWithHome(this.stage.box.home).filter((pid) => !this.spared.includes(pid));
    for (const pid of victims) if (send(pid, 'SIGKILL')) this.killed.add(pid);
    this.stage.record.note(`SIGKILL to everything (${victims.length} processes)`);
  }

  /** What befalls the controller must end no agent. */
  private async sparingAgents(fault: 'controller' | 'pause' | 'full disk'): Promise<void> {
    const { person, box, record } = this.stage;
    const controller = () => readControllerInfo(box.paths)?.pid ?? 0;
    const lasting = () => sleep(this.random.between(this.longestMs / 3, this.longestMs));
    const before = (await person.agents()).filter(
      ({ team, pid }) => !team && pid && !this.killed.has(pid) && isAlive(pid),
    );
    const hit = (signal: NodeJS.Signals) =>
      person.until('a controller', () => this.signal(controller(), signal, 'the controller'));
    if (fault === 'controller') {
      await hit('SIGKILL');
      // Its successor dies too, in the midst of picking up the pieces.
      if (this.random.chance(25)) {
        await sleep(this.random.between(500, 4000));
        await hit('SIGKILL');
        record.count('kills of controller');
      }
    } else if (fault === 'pause') {
      const pid = await hit('SIGSTOP');
      await lasting();
      this.signal(pid, 'SIGCONT', 'the controller');
    } else {
      const makeRoom = this.disk.fill!(await person.until('a controller', () => this.own(controller())));
      record.note('the disk is full');
      // An agent that dies now can't be started again until there is room.
      const victim = this.random.chance(40) && before.splice(this.random.between(0, 3), 1)[0];
      if (victim && this.signal(victim.pid!, 'SIGKILL', victim.name)) record.count('kills of agent');
      await lasting().finally(makeRoom);
      record.note('the disk has room again');
    }
    await person.agents();
    for (const { name, pid } of before)
      record.demand(isAlive(pid!), 'survival', `${name} (pid ${pid}) did not outlive: ${fault}`);
  }

  private own(pid: number): number | undefined {
    return processesWithHome(this.stage.box.home).find((candidate) => candidate === pid);
  }

  /** Returns the pid, if that process was there. */
  private signal(pid: number, signal: NodeJS.Signals, name: string): number | undefined {
    if (!this.own(pid) || !send(pid, signal)) return undefined;
    if (signal === 'SIGKILL') this.killed.add(pid);
    this.stage.record.note(`${signal} to ${name} (pid ${pid})`);
    return pid;
  }
}

/** False when the process has ended by itself meanwhile. */
function send(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
