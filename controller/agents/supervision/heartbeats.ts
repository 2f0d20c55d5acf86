import { watchAgentsAndMail } from '../../state/agents/changes';
import { isUnoccupied } from '../../state/agents/progress';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Agent } from '../../entities/agent';
import type { Mailbox } from '../../state/messages/mailbox';
import { providerOf, spellVerbsFor } from '../../providers/providers';
import type { AwakeClock, Cancel } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { HEARTBEAT } from '../../config/roles/identity-files';
import { roleText, type Roles } from '../../config/roles/roles';

const ENDING =
  'When this round is over, end your turn: the next one comes by itself. If you have no assignment and no further round is needed, signal `genie done`.';
/** How soon a rest is looked at again when the identity files could not be read. */
const RETRY_SECONDS = 30;

export interface HeartbeatDependencies {
  registry: AgentRegistry;
  roles: Roles;
  mailbox: Mailbox;
  bus: EventBus;
  clock: AwakeClock;
  log: Log;
}

/** Mails an agent its HEARTBEAT.md whenever it has rested for its profile's `heartbeat`. */
export class Heartbeats {
  /** By agent id, for as long as it rests; null where no heartbeat is due. */
  private readonly rests = new Map<string, Cancel | null>();
  private readonly closing = new AbortController();

  constructor(private readonly deps: HeartbeatDependencies) {}

  start(): void {
    watchAgentsAndMail(this.deps, (agent, id) => this.review(agent, id), this.closing.signal);
  }

  close(): void {
    this.closing.abort();
    for (const cancel of this.rests.values()) cancel?.();
  }

  /** Whether an agent, which may be suspended, counts on the controller to wake it. */
  isPending(): boolean {
    return [...this.rests.values()].some(Boolean);
  }

  private review(agent: Agent | undefined, id: string): void {
    if (!agent || !this.isResting(agent)) {
      this.rests.get(id)?.();
      this.rests.delete(id);
    } else if (!this.rests.has(id)) {
      this.arm(agent, this.secondsOf(agent));
    }
  }

  private isResting(agent: Agent): boolean {
    if (agent.role === null || agent.options.leaving || !providerOf(agent.provider).converses) return false;
    const isBetweenTurns = agent.status === 'running' && isUnoccupied(agent);
    return (isBetweenTurns || agent.status === 'suspended') && this.deps.mailbox.openFor(agent).length === 0;
  }

  private secondsOf(agent: Agent): number {
    try {
      return this.deps.roles.of(agent)?.profile.heartbeat ?? 0;
    } catch {
      return RETRY_SECONDS;
    }
  }

  private arm(agent: Agent, seconds: number): void {
    const isWanted = seconds > 0 && !this.closing.signal.aborted;
    this.rests.set(
      agent.id,
      isWanted ? this.deps.clock.after(seconds * 1000, () => void this.beat(agent)) : null,
    );
  }

  private async beat(agent: Agent): Promise<void> {
    const { roles, mailbox, log } = this.deps;
    this.rests.set(agent.id, null);
    if (!this.isResting(agent)) return;
    try {
      const role = roles.of(agent);
      const checklist = role?.profile.heartbeat ? roleText(role, HEARTBEAT) : undefined;
      if (checklist === undefined) return;
      const body = spellVerbsFor(agent.provider, `Heartbeat.\n\n${checklist}\n\n${ENDING}`);
      await mailbox.post({ from: 'genie', to: agent, body });
    } catch (error) {
      log.error(`Could not send ${agent.name} its heartbeat`, error);
      this.arm(agent, RETRY_SECONDS);
    }
  }
}
