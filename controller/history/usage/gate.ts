import { once } from 'node:events';
import type { Agent } from '../../entities/agent';
import type { BudgetGate } from '../../domain/provider-signals';
import type { AwakeClock } from '../../support/clock';
import type { Indexer } from '../transcripts/indexer';
import type { Budgets } from './budgets';
import type { Enforcer } from './enforcer';
import type { Meter } from './meter';

/** How long a hook waits for the log to show the last response. */
const LOG_PATIENCE_MS = 1000;
const LOG_LOOK_MS = 20;
const HELD_LOOK_MS = 200;
const UNCOUNTED_RETRY_MS = 1000;

export interface GateDependencies {
  indexer: Indexer;
  meter: Meter;
  budgets: Budgets;
  enforcer: Enforcer;
  clock: AwakeClock;
}

interface Passage {
  agent: Agent;
  gate: BudgetGate;
  signal: AbortSignal;
}

/**
 * Answers the hook that comes before a model request. The provider waits for the answer, so no loop is too fast
 * for its budget. Agents without a budget wait for nothing.
 */
export async function passGate(
  { indexer, meter, budgets, enforcer, clock }: GateDependencies,
  { agent, gate, signal }: Passage,
): Promise<unknown> {
  if (!agent.hold && budgets.ownersOver(agent).length === 0) return undefined;

  // What can't be counted, as while the database is away, must not be followed by more.
  const count = async (): Promise<void> => {
    while (!(await indexer.catchUp(agent)) && !signal.aborted) await clock.sleep(UNCOUNTED_RETRY_MS);
  };
  const deadline = clock.now() + LOG_PATIENCE_MS;
  const isLogBehind = (): boolean => gate.afterCall !== null && !indexer.hasRead(agent, gate.afterCall);
  await count();
  while (isLogBehind() && clock.now() < deadline) {
    await clock.sleep(LOG_LOOK_MS);
    await count();
  }
  await meter.publish(agent);

  const { hold } = agent;
  if (!hold) return undefined;
  if (gate.halt) {
    await enforcer.markCut(agent);
    return gate.halt(hold.text);
  }
  // This hook can't refuse the request, only delay it: until Esc ends the turn, or the budget is raised.
  while (agent.hold && !signal.aborted) {
    await enforcer.interrupt(agent);
    await clock.sleep(HELD_LOOK_MS);
  }
  return undefined;
}

/** A process that is being stopped could still send a request. Takes no lock, since the stop holds it. */
export async function keepGateShut({ agent, gate, signal }: Passage): Promise<unknown> {
  const { hold } = agent;
  if (!hold) return undefined;
  if (gate.halt) return gate.halt(hold.text);
  if (!signal.aborted) await once(signal, 'abort');
  return undefined;
}
