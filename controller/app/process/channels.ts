import type { GeniePaths } from '../../../protocol/paths';
import { GIT_SERVICE } from '../../../protocol/pipes';
import { placesOf, policyOf } from '../../state/sandboxes/places';
import { ChannelListener } from '../../system/rpc/channel-listener';
import type { Peer } from '../../system/rpc/confinement';
import type { RpcServer } from '../../system/rpc/server';
import { receiveChanges } from '../../system/sandbox/git-copy/receive';
import { joinToServer } from '../../system/sandbox/tunnel';
import type { Log } from '../../support/log';
import { writeSandboxPrograms } from './shims';

/** The running agents that have a sandbox. */
export interface SandboxedAgents {
  list(): Peer[];
  onChange(listener: () => void): void;
}

/** Listens on the channel of each sandboxed agent for as long as it runs. */
export class Channels {
  /** By agent id. */
  private readonly listeners = new Map<string, ChannelListener>();
  /** The agents whose channel's failure is in the log already. */
  private readonly failed = new Set<string>();
  private agents: SandboxedAgents | null = null;
  private hasPrograms = false;

  constructor(
    private readonly paths: GeniePaths,
    private readonly rpc: RpcServer,
    private readonly log: Log,
  ) {}

  start(agents: SandboxedAgents): void {
    this.agents = agents;
    agents.onChange(() => this.follow());
    this.follow();
  }

  /** Mends what a sandbox's commands have broken or left behind. */
  check(): void {
    for (const [id, listener] of this.listeners) {
      this.attempt(id, () => {
        listener.sweep();
        if (!listener.isIntact) this.drop(id, false);
      });
    }
    this.follow();
  }

  close({ isForGood }: { isForGood: boolean }): void {
    this.agents = null;
    for (const id of this.listeners.keys()) this.attempt(id, () => this.drop(id, isForGood));
  }

  private follow(): void {
    if (!this.agents) return;
    const wanted = new Map(this.agents.list().map((agent) => [agent.id, agent]));
    for (const id of this.listeners.keys()) if (!wanted.has(id)) this.drop(id, false);
    for (const id of this.failed) if (!wanted.has(id)) this.failed.delete(id);
    for (const [id, agent] of wanted) {
      if (!this.listeners.has(id)) this.attempt(id, () => this.listen(agent));
    }
  }

  private listen(agent: Peer): void {
    if (!this.hasPrograms) writeSandboxPrograms(this.paths, __dirname);
    this.hasPrograms = true;
    this.listeners.set(
      agent.id,
      new ChannelListener(
        placesOf(this.paths, agent.id).channel,
        (connection, service) => {
          if (service === GIT_SERVICE) receiveChanges(connection, policyOf(this.paths, agent.id));
          else this.rpc.accept(connection, agent);
        },
        (port, input, output) => joinToServer(policyOf(this.paths, agent.id), port, input, output),
      ),
    );
  }

  private drop(id: string, removeDoor: boolean): void {
    const listener = this.listeners.get(id);
    this.listeners.delete(id);
    listener?.close({ removeDoor });
  }

  /** One broken channel must not harm the others. */
  private attempt(id: string, task: () => void): void {
    try {
      task();
    } catch (error) {
      if (!this.failed.has(id)) this.log.error(`Could not serve the sandbox of agent ${id}`, error);
      this.failed.add(id);
    }
  }
}
