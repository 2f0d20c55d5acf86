/** What one event does: the next state, and what has to be done about it. */
export interface Transition<State, Effect> {
  state: State;
  effects: Effect[];
}

/** A pure state machine, with the code that stores its state and carries out its effects. */
export interface Machine<State, Event, Effect> {
  state(): State;
  step(state: State, event: Event, now: number): Transition<State, Effect>;
  store(state: State): Promise<void>;
  /** Returns the effect's outcome, if the machine has to hear of it. */
  perform(effect: Effect): Promise<Event | undefined>;
}

/**
 * Feeds a machine an event, and then the outcomes of its effects. Each state is stored before its effects are
 * carried out, so a new controller finds what a killed one was about to do.
 */
export async function feed<State, Event, Effect>(
  machine: Machine<State, Event, Effect>,
  event: Event,
  clock: { now(): number },
): Promise<void> {
  const { state, effects } = machine.step(machine.state(), event, clock.now());
  await machine.store(state);
  for (const effect of effects) {
    const outcome = await machine.perform(effect);
    if (outcome !== undefined) await feed(machine, outcome, clock);
  }
}
