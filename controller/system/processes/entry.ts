/** A running process. Zombies are never listed. */
export interface ProcessEntry {
  pid: number;
  parent: number;
  uid: number;
  /** Differs between two processes that had the same pid. */
  started: string;
  /** Whether its environment holds this `NAME=value`; null when the environment can't be read. */
  carries(entry: string): boolean | null;
  /** Its program and arguments, with spaces between them. */
  command(): string;
  /** Its working directory; null when that can't be read. */
  folder(): string | null;
}

/** These processes, and all that descend from them. */
export function withDescendants<Entry extends { pid: number; parent: number }>(
  roots: Entry[],
  all: Entry[],
): Entry[] {
  const family = new Set(roots);
  // A set's loop also visits what is added during it.
  for (const { pid } of family) for (const entry of all) if (entry.parent === pid) family.add(entry);
  return [...family];
}
