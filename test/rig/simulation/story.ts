import fc from 'fast-check';
import type { Simulation } from './simulation';

/** Random stories: each step is an action, and the virtual milliseconds that pass after it. */
export function stories<Action>(action: fc.Arbitrary<Action>, waitsMs: number[], maxLength: number) {
  return fc.array(fc.tuple(action, fc.constantFrom(...waitsMs)), { minLength: 1, maxLength, size: 'max' });
}

/** A number kills the controller after that many steps. It stays dead until a step with a long wait. */
export async function play(
  sim: Simulation,
  story: [string | number, number][],
  actions: Record<string, () => unknown>,
): Promise<void> {
  for (const [what, waitMs] of story) {
    if (!sim.isControllerUp && waitMs > 1000) await sim.restart();
    if (typeof what === 'number') sim.killController(what);
    else await actions[what]();
    await sim.pass(waitMs);
  }
}
