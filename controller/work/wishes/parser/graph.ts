/** Each group's dependencies. */
export type Graph = Map<string, Set<string>>;

/** Everything that the given groups wait for, however indirectly. Each maps to a group that waits for it. */
export function reachedFrom(graph: Graph, starts: string[]): Map<string, string> {
  const reached = new Map<string, string>();
  const queue = [...starts];
  for (const id of queue) {
    for (const dependency of graph.get(id) ?? []) {
      if (reached.has(dependency)) continue;
      reached.set(dependency, id);
      queue.push(dependency);
    }
  }
  return reached;
}

/** Every group that waits for this one, however indirectly. */
export function waitingFor(graph: Graph, id: string): Set<string> {
  const waiting = new Set([id]);
  for (const awaited of waiting) {
    for (const [other, dependencies] of graph) if (dependencies.has(awaited)) waiting.add(other);
  }
  waiting.delete(id);
  return waiting;
}

/**
 * A shortest cycle through each group that is on one, starting with that group. Groups on a cycle
 * already found are skipped.
 */
export function cyclesOf(graph: Graph): string[][] {
  const cycles: string[][] = [];
  const seen = new Set<string>();
  for (const id of graph.keys()) {
    if (seen.has(id)) continue;
    const reached = reachedFrom(graph, [id]);
    if (!reached.has(id)) continue;
    const way: string[] = [];
    for (let at = reached.get(id); at !== undefined && at !== id; at = reached.get(at)) way.unshift(at);
    cycles.push([id, ...way]);
    for (const member of way) seen.add(member);
  }
  return cycles;
}
