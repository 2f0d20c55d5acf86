/** A running process. Zombies are never listed. */
export interface ProcessEntry {
  pid: number;
  parent: number;
  uid: number;
  /** Differs between two processes that had the same pid. */
  started: string;
  /** Whether its environment holds this `NAME=value`; null when the environment can't be read. */
  carries(entry: string): boolean | null;
}
