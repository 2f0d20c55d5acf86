import { useRef, useState } from 'preact/hooks';
import type { NumberedEntry } from '../contracts';
import { ask } from './ask';
import { joined, missingFor, spanOf, type Goal } from './excerpt';

/** The entries in the page, and a way to move them toward a goal. Of the goals set during a fetch, the last one counts. */
export function useExcerpt(total: number): [NumberedEntry[], (goal: Goal) => void] {
  const [entries, setEntries] = useState<NumberedEntry[]>([]);
  const state = useRef({ entries, total, goal: null as Goal | null, isFetching: false }).current;
  state.total = total;

  async function reach(goal: Goal): Promise<void> {
    const missing = missingFor(goal, spanOf(state.entries), state.total);
    if (!missing) return;
    state.isFetching = true;
    // A fetch fails when the controller is away, which the page shows; its return seeks again.
    const fetched = await ask('entries', missing).catch(() => []);
    state.entries = joined(state.entries, fetched);
    setEntries(state.entries);
    const { goal: next } = state;
    state.goal = null;
    state.isFetching = false;
    if (next) await reach(next);
  }

  function seek(goal: Goal): void {
    if (!state.isFetching) void reach(goal);
    // A step to either side is asked for again once the entries that are on their way show.
    else if (goal.kind === 'end' || goal.kind === 'around') state.goal = goal;
  }

  return [entries, seek];
}
