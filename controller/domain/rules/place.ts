/** What rules may know about the files. */
export interface Disk {
  /** A folder's entries; null for what is no folder. */
  list(folder: string): { name: string; isFolder: boolean }[] | null;
  /** The path with its links followed, also if it does not exist yet. */
  follow(file: string): string;
}

/** Where a call is judged. */
export interface Place {
  /** What a relative path in a rule starts from. Only the first counts for allow rules. */
  roots: [string, ...string[]];
  home: string;
  disk: Disk;
}

/** Whether a call falls under a rule. */
export type Reach = 'yes' | 'maybe' | 'no';
