import { INTERRUPTION } from '../../../protocol/answerers';
import { GenieError } from '../../../protocol/errors';
import { optionFor } from '../../domain/choice';
import type { Dialog } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';
import type { Mailbox } from '../../state/messages/mailbox';
import type { AwakeClock } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import { pollUntil } from '../../support/poll';
import type { Tracker } from '../activity/tracker';
import type { PermissionDialogs } from '../approvals/permission-dialogs';
import type { Driver } from '../driver/driver';

export const INTERRUPT_TIMINGS = {
  /** Mail that has just had its Enter starts its turn within this. */
  startingMs: 2000,
  /** A turn that outlasts this does not take the key, as a command that ignores Ctrl-C does not. */
  deadlineMs: 15_000,
};

export interface InterrupterDependencies {
  registry: AgentRegistry;
  mailbox: Pick<Mailbox, 'openFor'>;
  driver: Pick<Driver, 'observe' | 'interrupt' | 'afterInterrupt' | 'endSubagents' | 'answer'>;
  tracker: Pick<Tracker, 'note'>;
  permissionDialogs: Pick<PermissionDialogs, 'shownIn' | 'deliver'>;
  bus: EventBus;
  clock: AwakeClock;
}

/** `blocked`: one of the provider's own dialogs is open, which genie never answers. */
export type InterruptStep = 'no-turn' | 'under-way' | 'blocked';

/** Ends an agent's turn on request. The turn's end is reported under the agent's lock, so it works in steps. */
export class Interrupter {
  constructor(private readonly deps: InterrupterDependencies) {}

  /** Ends the turn, and the subagents that outlive it. False if there was neither. */
  async interruptAll(agent: Agent): Promise<boolean> {
    const { registry, mailbox, driver, clock } = this.deps;
    const hasMail = (): boolean => mailbox.openFor(agent).length > 0;
    const isInTurn = (): boolean => agent.progress.turn === 'running' && !agent.progress.isUnprompted;
    let isMailNext = hasMail();
    const hadTurn = await this.interrupt(agent);
    const hadSubagents = await registry.exclusive(agent, async (locked) => {
      isMailNext ||= hasMail() || isInTurn();
      return agent.pane !== null && agent.progress.booted && (await driver.endSubagents?.(locked));
    });
    if (!hadSubagents || isMailNext) return hadTurn || hadSubagents === true;
    // The model is told of their end in a turn of its own, in which it might start them again.
    await pollUntil(clock, () => Promise.resolve(isInTurn()), Boolean, INTERRUPT_TIMINGS.startingMs);
    await this.interrupt(agent);
    return true;
  }

  /** Resolves once the turn has ended; with false, and nothing done, if there was none. */
  async interrupt(agent: Agent): Promise<boolean> {
    const { registry, mailbox, driver, bus, clock } = this.deps;
    const isStarting = (): Promise<boolean> =>
      Promise.resolve(
        agent.progress.turn !== 'running' && mailbox.openFor(agent).some(({ state }) => state === 'sent'),
      );
    // Under the lock first, so that a paste which is under way counts.
    await registry.exclusive(agent, () => undefined);
    await pollUntil(clock, isStarting, (starting) => !starting, INTERRUPT_TIMINGS.startingMs);

    // Mail may start the next turn at once, and that one is left alone.
    const over = new AbortController();
    bus.subscribe((event) => {
      if (event.type === 'turn' && event.turn.agentId === agent.id && event.turn.state === 'ended')
        over.abort();
    }, over.signal);
    let hadTurn = false;
    const step = async (locked: LockedAgent): Promise<InterruptStep> => {
      const outcome = over.signal.aborted ? 'no-turn' : await this.step(locked);
      hadTurn ||= outcome !== 'no-turn' && agent.progress.interrupted === true;
      if (outcome === 'no-turn' && agent.pane !== null) await driver.afterInterrupt?.(locked);
      return outcome;
    };
    const outcome = await pollUntil(
      clock,
      () => registry.exclusive(agent, step),
      (reached) => reached !== 'under-way',
      INTERRUPT_TIMINGS.deadlineMs,
    ).finally(() => over.abort());
    if (outcome === 'no-turn') return hadTurn;
    const { name } = agent;
    throw outcome === 'blocked'
      ? new GenieError(
          'invalid_state',
          `Agent "${name}" shows a dialog of its own, which would take the key. Answer that first: 'genie attach ${name}'.`,
        )
      : new GenieError(
          'timeout',
          `Agent "${name}" has not ended its turn. See why with 'genie read ${name} --screen', or end its process with 'genie stop ${name}'.`,
        );
  }

  /** Does the next thing that ends the turn. Keys are pressed only where the reports and the screen agree on one. */
  async step(agent: LockedAgent): Promise<InterruptStep> {
    const { driver, tracker } = this.deps;
    if (agent.status !== 'running' || agent.pane === null || !agent.progress.booted) return 'no-turn';
    // The key does nothing to subagents in the background, and mail need not wait for them.
    if (agent.progress.isUnprompted) return 'no-turn';
    const { state, dialog, listsSubagents } = await driver.observe(agent);
    if (agent.progress.turn !== 'running')
      return state === 'busy' && !listsSubagents ? 'under-way' : 'no-turn';
    if (dialog?.reason === 'dialog') return 'blocked';
    if (!dialog && state !== 'busy') return 'under-way';
    await tracker.note(agent, 'interrupting');
    if (!dialog) await driver.interrupt(agent, { keepsPrompt: true });
    // The dialog that is seen may be about to close, or not yet tied to its request.
    else if (agent.progress.dialog) await this.refuse(agent, dialog).catch(unlessStale);
    return 'under-way';
  }

  /** The dialog's own "No" ends the turn. A denial through the hook lets it go on, until the next step. */
  private async refuse(agent: LockedAgent, dialog: Dialog): Promise<void> {
    const { driver, tracker, permissionDialogs } = this.deps;
    const approval = permissionDialogs.shownIn(agent, dialog);
    if (!approval) {
      await driver.answer(agent, dialog, { type: 'dismiss' });
      return tracker.note(agent, 'dialog-answered');
    }
    const verdict = { decision: 'deny', by: INTERRUPTION } as const;
    try {
      await permissionDialogs.deliver(agent, approval, { verdict, option: optionFor('no', dialog) });
    } catch (error) {
      // Keys can't reach a dialog past a person's draft.
      if (!(error instanceof GenieError) || error.code !== 'invalid_state') throw error;
      await permissionDialogs.deliver(agent, approval, { verdict });
    }
  }
}

function unlessStale(error: unknown): void {
  if (!(error instanceof GenieError) || !['stale_prompt', 'already_resolved'].includes(error.code))
    throw error;
}
