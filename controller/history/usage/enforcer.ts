import { randomUUID } from 'node:crypto';
import { messageOf } from '../../../protocol/errors';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';
import type { Driver } from '../../agents/driver/driver';
import type { Agent, BudgetHold } from '../../entities/agent';
import type { Mailbox } from '../../state/messages/mailbox';
import { providerOf } from '../../providers/providers';
import type { AwakeClock, Cancel } from '../../support/clock';
import type { Log } from '../../support/log';
import type { Budgets } from './budgets';
import { exhaustedText, warningsOf } from './limits';
import type { MeteredHooks } from './metered-hooks';

/**
 * Between checks of a held agent. The first leaves its turn time to end by itself or at a hook; later ones
 * notice a budget that was raised in a settings file.
 */
const CHECK_MS = 1500;

const GO_ON =
  'Your turn was interrupted because a budget was used up. The budget has been raised. ' +
  'Your last step may not have finished: check where things stand, then go on with your task.';

export interface EnforcerDependencies {
  registry: AgentRegistry;
  budgets: Budgets;
  meteredHooks: MeteredHooks;
  mailbox: Mailbox;
  driver: Pick<Driver, 'observe' | 'interrupt'>;
  clock: AwakeClock;
  log: Log;
}

/** Holds agents whose budget is used up, and lets them go on when it is raised. */
export class Enforcer {
  private readonly checks = new Map<string, Cancel>();
  private isClosed = false;

  constructor(private readonly deps: EnforcerDependencies) {}

  close(): void {
    this.isClosed = true;
    for (const cancel of this.checks.values()) cancel();
  }

  /** Brings the agent's hold and warning in line with its budgets. */
  async review(agent: Agent): Promise<void> {
    const { registry, budgets, mailbox, log } = this.deps;
    if (agent.status === 'killed' || !providerOf(agent.provider).converses || this.isClosed) return;
    this.deps.meteredHooks.update(agent);
    const owners = budgets.ownersOver(agent);
    if (owners.length === 0 && !agent.hold && agent.readout.budgetWarning === null) return;
    await registry.exclusive(agent, async (locked) => {
      const standings = await Promise.all(
        budgets.ownersOver(agent).map((owner) => budgets.standingOf(owner)),
      );
      const exhausted = standings.find(({ state }) => state === 'exhausted');
      const held = agent.hold;
      if (held && !exhausted && !budgets.knowsLimitsIn(agent.workspace)) return;
      const hold = exhausted ? holdFor(exhaustedText(exhausted), held) : null;
      // The notice is posted before the hold is lifted, under an id that is stored, so it is sent
      // exactly once even if the controller is killed in between.
      if (held?.goOnId && !hold)
        await mailbox.post({ id: held.goOnId, from: 'genie', to: agent, body: GO_ON });
      const budgetWarning = standings.flatMap(warningsOf).join(' ') || null;
      if (hold?.text !== held?.text) log.info(`${agent.name}: ${hold?.text ?? 'its budget was raised'}`);
      await registry.update(locked, {
        hold,
        readout: { ...agent.readout, budgetWarning },
      });
    });
    this.checkLater(agent);
  }

  /** Notes that a held agent's turn is being cut short, so that it will be told to go on. */
  markCut(agent: Agent): Promise<void> {
    return this.deps.registry.exclusive(agent, (locked) => this.storeCut(locked));
  }

  /** Ends the turn of an agent that is held and at work. Never in a dialog, which the interruption would answer. */
  interrupt(agent: Agent): Promise<void> {
    const { registry, driver } = this.deps;
    return registry.exclusive(agent, async (locked) => {
      if (!agent.hold || agent.progress.turn !== 'running' || agent.pane === null) return;
      if ((await driver.observe(agent)).state !== 'busy') return;
      await this.storeCut(locked);
      await driver.interrupt(locked);
    });
  }

  private async storeCut(agent: LockedAgent): Promise<void> {
    const { hold } = agent;
    if (hold?.goOnId === null)
      await this.deps.registry.update(agent, { hold: { ...hold, goOnId: randomUUID() } });
  }

  private checkLater(agent: Agent): void {
    if (!agent.hold || agent.status === 'killed' || this.checks.has(agent.id) || this.isClosed) return;
    const check = async (): Promise<void> => {
      try {
        await this.review(agent);
        await this.interrupt(agent);
      } catch (error) {
        this.deps.log.error(`Could not check the budget of ${agent.name}`, messageOf(error));
      }
      this.checks.delete(agent.id);
      this.checkLater(agent);
    };
    this.checks.set(
      agent.id,
      this.deps.clock.after(CHECK_MS, () => void check()),
    );
  }
}

/** A hold with a new text is a new prompt, so it gets a new id. */
function holdFor(text: string, held: BudgetHold | null): BudgetHold {
  return held?.text === text ? held : { id: randomUUID().slice(0, 8), text, goOnId: held?.goOnId ?? null };
}
